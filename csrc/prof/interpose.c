#define _GNU_SOURCE
#include "prof/interpose.h"

#if defined(__linux__) && defined(__LP64__)

#include "base/compiler.h"

#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MOST_SLOTS = 8 };

static struct {
    size_t least;
    void (*observe)(size_t size);
    char *read_only_start, *read_only_end; /* the pages that the loader has sealed */
    int count;
    void **slots[MOST_SLOTS], *before[MOST_SLOTS];
} rebound;

/* Moving bytes within a block is no copy of it. */
static void *copy(void *to, const void *from, size_t size) {
    uintptr_t a = (uintptr_t)to, b = (uintptr_t)from;
    if (TF_UNLIKELY(size >= rebound.least) && (a > b ? a - b : b - a) >= size)
        rebound.observe(size);
    return memmove(to, from, size);
}

static char *page_of(char *address) {
    return address - (uintptr_t)address % (uintptr_t)sysconf(_SC_PAGESIZE);
}

static void write_slot(void **slot, void *value) {
    char *page = page_of((char *)slot);
    bool sealed = page >= rebound.read_only_start && page < rebound.read_only_end;
    if (sealed && mprotect(page, 1, PROT_READ | PROT_WRITE) < 0)
        return;
    *slot = value;
    if (sealed)
        mprotect(page, 1, PROT_READ);
}

/* glibc adds the base to the addresses in the dynamic section, and musl does not. */
static const void *dynamic_table(char *base, const Elf64_Dyn *dynamic, int64_t tag) {
    for (; dynamic->d_tag != DT_NULL; dynamic++)
        if (dynamic->d_tag == tag)
            return base + dynamic->d_un.d_ptr -
                   (dynamic->d_un.d_ptr >= (uintptr_t)base ? (uintptr_t)base : 0);
    return NULL;
}

static void rebind(char *base, const Elf64_Dyn *dynamic, int64_t table_tag, int64_t size_tag) {
    const Elf64_Rela *relocations = dynamic_table(base, dynamic, table_tag);
    const Elf64_Sym *symbols = dynamic_table(base, dynamic, DT_SYMTAB);
    const char *names = dynamic_table(base, dynamic, DT_STRTAB);
    size_t count = 0;
    for (; relocations && symbols && names && dynamic->d_tag != DT_NULL; dynamic++)
        count = dynamic->d_tag == size_tag ? dynamic->d_un.d_val / sizeof *relocations : count;
    for (size_t i = 0; i < count && rebound.count < MOST_SLOTS; i++) {
        const char *name = names + symbols[ELF64_R_SYM(relocations[i].r_info)].st_name;
        if (strcmp(name, "memcpy") != 0 && strcmp(name, "memmove") != 0)
            continue;
        void **slot = (void **)(base + relocations[i].r_offset);
        rebound.slots[rebound.count] = slot;
        rebound.before[rebound.count++] = *slot;
        write_slot(slot, (void *)copy);
    }
}

static int visit_library(struct dl_phdr_info *library, size_t size, void *inside) {
    (void)size;
    uintptr_t offset = (uintptr_t)inside - library->dlpi_addr;
    char *base = (char *)inside - offset;
    const Elf64_Phdr *dynamic = NULL, *sealed = NULL;
    bool found = false;
    for (const Elf64_Phdr *part = library->dlpi_phdr;
         part < library->dlpi_phdr + library->dlpi_phnum; part++) {
        found |= part->p_type == PT_LOAD && offset - part->p_vaddr < part->p_memsz;
        dynamic = part->p_type == PT_DYNAMIC ? part : dynamic;
        sealed = part->p_type == PT_GNU_RELRO ? part : sealed;
    }
    if (!found || !dynamic)
        return 0;
    rebound.read_only_start = sealed ? page_of(base + sealed->p_vaddr) : base;
    rebound.read_only_end = sealed ? page_of(base + sealed->p_vaddr + sealed->p_memsz) : base;
    rebind(base, (const Elf64_Dyn *)(base + dynamic->p_vaddr), DT_JMPREL, DT_PLTRELSZ);
    rebind(base, (const Elf64_Dyn *)(base + dynamic->p_vaddr), DT_RELA, DT_RELASZ);
    return 1;
}

void tf_interpose_copies(const void *inside, size_t least, void (*observe)(size_t size)) {
    rebound.least = least;
    rebound.observe = observe;
    dl_iterate_phdr(visit_library, (void *)inside);
}

void tf_interpose_undo(void) {
    for (; rebound.count > 0; rebound.count--)
        write_slot(rebound.slots[rebound.count - 1], rebound.before[rebound.count - 1]);
}

#else

void tf_interpose_copies(const void *inside, size_t least, void (*observe)(size_t size)) {
    (void)inside;
    (void)least;
    (void)observe;
}

void tf_interpose_undo(void) {}

#endif
