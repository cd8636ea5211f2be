/* Owners and access control lists. */
#include "os/windows/win32.h"

#include <aclapi.h>

static bool is_present_user(PSID owner) {
  union {
    TOKEN_USER token;
    char room[sizeof(TOKEN_USER) + SECURITY_MAX_SID_SIZE];
  } user;
  DWORD size;
  if (!GetTokenInformation(GetCurrentProcessToken(), TokenUser, &user, sizeof user, &size))
    return false;
  return EqualSid(owner, user.token.User.Sid);
}

static bool is_group_of_user(PSID owner) {
  BOOL is_member;
  return CheckTokenMembership(NULL, owner, &is_member) && is_member;
}

/* The owner is a group for what an administrator makes, and everyone on a drive without owners. */
bool windows_is_ours(const wchar_t *path) {
  PSID owner;
  PSECURITY_DESCRIPTOR descriptor;
  if (GetNamedSecurityInfoW(path, SE_FILE_OBJECT, OWNER_SECURITY_INFORMATION, &owner, NULL, NULL,
                            NULL, &descriptor) != ERROR_SUCCESS)
    return false;
  bool is_ours = owner && (is_present_user(owner) || is_group_of_user(owner));
  LocalFree(descriptor);
  return is_ours;
}

/* A list that is protected takes nothing from its folder. Any other goes on inheriting. */
static SECURITY_INFORMATION inheritance_of(PSECURITY_DESCRIPTOR descriptor) {
  SECURITY_DESCRIPTOR_CONTROL control = 0;
  DWORD revision;
  GetSecurityDescriptorControl(descriptor, &control, &revision);
  return control & SE_DACL_PROTECTED ? PROTECTED_DACL_SECURITY_INFORMATION
                                     : UNPROTECTED_DACL_SECURITY_INFORMATION;
}

/* What was private stays so. The owner becomes the user who ran the job. */
OsError os_copy_permissions(OsFile folder, const char *name, OsFile to_folder, const char *to) {
  WidePath from_path, to_path;
  OsError error = windows_path(folder, name, &from_path);
  if (!error) error = windows_path(to_folder, to, &to_path);
  if (error) return error;
  PACL list;
  PSECURITY_DESCRIPTOR descriptor;
  if (GetNamedSecurityInfoW(from_path.text, SE_FILE_OBJECT, DACL_SECURITY_INFORMATION, NULL, NULL,
                            &list, NULL, &descriptor) != ERROR_SUCCESS)
    return 0;
  SECURITY_INFORMATION parts = DACL_SECURITY_INFORMATION | inheritance_of(descriptor);
  DWORD code = ERROR_SUCCESS;
  if (list)
    code = SetNamedSecurityInfoW(to_path.text, SE_FILE_OBJECT, parts, NULL, NULL, list, NULL);
  LocalFree(descriptor);
  /* File systems that have no permissions refuse, and so do shares that let nobody change them. */
  error = code == ERROR_SUCCESS ? 0 : windows_error(code);
  return error == OS_UNSUPPORTED || error == ERROR_ACCESS_DENIED ? 0 : error;
}
