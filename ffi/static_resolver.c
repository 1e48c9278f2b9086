/* Linked into the static command line. Its glibc would load each module that nsswitch.conf names,
 * and can crash on one that was built for another glibc. These two sources are built in. */
#include <nss.h>

__attribute__((constructor)) static void resolve_without_modules(void) {
    __nss_configure_lookup("hosts", "files dns");
}
