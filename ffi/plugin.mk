# Links the C files in ffi/$(PROXY) and the static library into $(MODULE). Run from the top folder.
CFLAGS ?= -O2 -g
library := target/ffi/libmcp_header_guard.a
sources := $(wildcard ffi/$(PROXY)/*.c)

# The module is never unloaded, because Rust's thread-local destructors point into it. It is
# renamed into place, because a running proxy may have the old one mapped.
$(MODULE): $(sources) $(wildcard ffi/$(PROXY)/*.h include/*.h) $(library) ffi/plugin.mk
	mkdir -p $(@D)
	$(CC) -std=gnu11 -Wall -Wextra $(CFLAGS) $(INCLUDES) -Iinclude -fPIC -fno-plt -fvisibility=hidden \
	    -shared $(sources) $(library) -lpthread -ldl -lm $(LDFLAGS) \
	    -Wl,--exclude-libs,ALL,--gc-sections,-z,nodelete -o $@.$$$$ && mv $@.$$$$ $@
