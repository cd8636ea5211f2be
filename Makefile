BUILD ?= build/release
LOADABLE ?= secsort.so
CFLAGS ?= -O2 -g
REQUIRED_CFLAGS = -std=c11 -D_GNU_SOURCE -Wall -Wextra -Werror -Iext -fPIC -fvisibility=hidden -pthread
SOURCES := $(wildcard ext/*.c ext/base/*.c ext/map/*.c ext/partition/*.c ext/sort/*.c ext/group/*.c ext/output/*.c ext/job/*.c ext/sqlite/*.c)
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)

$(LOADABLE): $(OBJECTS)
	$(CC) -shared $(CFLAGS) -pthread -Wl,-z,defs,-z,nodelete,--exclude-libs,ALL -o $@ $^ -l:libz.a -l:libzstd.a -lm

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(REQUIRED_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

-include $(OBJECTS:.o=.d)
