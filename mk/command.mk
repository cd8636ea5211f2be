# bin/secsort, the command: the extension's objects, cli/ and SQLite.
# To make it need no SQLite where it runs: make SQLITE_LIBS=-l:libsqlite3.a

SQLITE_LIBS ?= -lsqlite3
# Beside secsort.so, a file named secsort would be what `.load ./secsort` tries first.
COMMAND = $(if $(filter release,$(FLAVOUR)),,$(BUILD)/)bin/secsort
COMMAND_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(sort $(wildcard cli/*.c)))

all test-programs: $(COMMAND)

$(COMMAND): $(COMMAND_OBJECTS) $(OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(FLAVOUR_FLAGS) -pthread $(LDFLAGS) -o $@ $^ $(SQLITE_LIBS) $(LIBS)

-include $(COMMAND_OBJECTS:.o=.d)
