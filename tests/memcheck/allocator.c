/* Lets valgrind see the heap of a Redis 7.2 that has jemalloc built in, and makes it defragment.
 *
 * Valgrind cannot see into that jemalloc, and a server built without it cannot defragment. So
 * valgrind is told to send the server's calls here. They go to the C library's allocator, which it
 * does watch, and every block is reported as worth moving. */

#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <valgrind/valgrind.h>

#define REPLACE(name) I_REPLACE_SONAME_FNNAME_ZU(NONE, name)

void *REPLACE(je_malloc)(size_t size) { return malloc(size); }
void *REPLACE(je_calloc)(size_t count, size_t size) { return calloc(count, size); }
void *REPLACE(je_realloc)(void *block, size_t size) { return realloc(block, size); }
void REPLACE(je_free)(void *block) { free(block); }
size_t REPLACE(je_malloc_usable_size)(void *block) { return malloc_usable_size(block); }

/* The flags only choose among jemalloc's caches. */
void *REPLACE(je_mallocx)(size_t size, int flags) { return malloc(size); }
void REPLACE(je_dallocx)(void *block, int flags) { free(block); }
size_t REPLACE(je_nallocx)(size_t size, int flags) { return size; }

int REPLACE(je_get_defrag_hint)(void *block) { return 1; }

/* The statistics always say that half of the heap is wasted. */
int REPLACE(je_mallctl)(const char *name, void *old, size_t *old_size, void *new, size_t new_size) {
    if (strncmp(name, "stats.", strlen("stats.")) == 0) {
        *(size_t *)old = strcmp(name, "stats.allocated") == 0 ? 1 << 29 : 1 << 30;
    }
    return 0;
}
