# bin/secsort, the command: the extension's objects, cli/ and SQLite.
# To make it need no SQLite where it runs: make SQLITE_LIBS=-l:libsqlite3.a

# Beside secsort.so, a file named secsort would be what `.load ./secsort` tries first.
COMMAND = $(PRODUCTS)bin/secsort$(COMMAND_SUFFIX)
COMMAND_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(sort $(wildcard cli/*.c)))

all test-programs: $(COMMAND)

$(COMMAND): $(COMMAND_OBJECTS) $(OBJECTS) | $(BUILT_LIBRARIES) $(BUILT_SQLITE)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(SQLITE_LIBS) $(LIBS)

-include $(COMMAND_OBJECTS:.o=.d)
