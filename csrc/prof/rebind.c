#define _GNU_SOURCE
#include "prof/rebind.h"

#if defined(__linux__) && defined(__LP64__)

#include "base/compiler.h"

#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    tf_rebinding *rebinding;
    const tf_replacement *replacements;
    const void *inside;
    const char *stem; /* NULL to go by `inside` */
} request;

static char *page_of(char *address) {
    return address - (uintptr_t)address % (uintptr_t)sysconf(_SC_PAGESIZE);
}

static void write_slot(const tf_rebinding *self, void **slot, void *value) {
    char *page = page_of((char *)slot);
    bool sealed = page >= self->read_only_start && page < self->read_only_end;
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

static void rebind(const request *asked, char *base, const Elf64_Dyn *dynamic, int64_t table_tag,
                   int64_t size_tag) {
    tf_rebinding *self = asked->rebinding;
    const Elf64_Rela *relocations = dynamic_table(base, dynamic, table_tag);
    const Elf64_Sym *symbols = dynamic_table(base, dynamic, DT_SYMTAB);
    const char *names = dynamic_table(base, dynamic, DT_STRTAB);
    size_t count = 0;
    for (; relocations && symbols && names && dynamic->d_tag != DT_NULL; dynamic++)
        count = dynamic->d_tag == size_tag ? dynamic->d_un.d_val / sizeof *relocations : count;
    for (size_t i = 0; i < count && self->count < TF_REBIND_MOST_SLOTS; i++) {
        const char *name = names + symbols[ELF64_R_SYM(relocations[i].r_info)].st_name;
        const tf_replacement *replacement = asked->replacements;
        while (replacement->name && strcmp(name, replacement->name) != 0)
            replacement++;
        if (!replacement->name)
            continue;
        void **slot = (void **)(base + relocations[i].r_offset);
        self->slots[self->count] = slot;
        self->before[self->count++] = *slot;
        write_slot(self, slot, replacement->function);
    }
}

static bool is_named(const char *path, const char *stem) {
    const char *slash = strrchr(path, '/');
    return strncmp(slash ? slash + 1 : path, stem, strlen(stem)) == 0;
}

static int visit_library(struct dl_phdr_info *library, size_t size, void *context) {
    (void)size;
    const request *asked = context;
    char *headers = (char *)library->dlpi_phdr;
    char *base = headers - ((uintptr_t)headers - library->dlpi_addr);
    uintptr_t offset = (uintptr_t)asked->inside - library->dlpi_addr;
    const Elf64_Phdr *dynamic = NULL, *sealed = NULL;
    bool holds = false;
    for (const Elf64_Phdr *part = library->dlpi_phdr;
         part < library->dlpi_phdr + library->dlpi_phnum; part++) {
        holds |= part->p_type == PT_LOAD && offset - part->p_vaddr < part->p_memsz;
        dynamic = part->p_type == PT_DYNAMIC ? part : dynamic;
        sealed = part->p_type == PT_GNU_RELRO ? part : sealed;
    }
    if (!dynamic || !(asked->stem ? is_named(library->dlpi_name, asked->stem) : holds))
        return 0;
    tf_rebinding *self = asked->rebinding;
    self->read_only_start = sealed ? page_of(base + sealed->p_vaddr) : base;
    self->read_only_end = sealed ? page_of(base + sealed->p_vaddr + sealed->p_memsz) : base;
    rebind(asked, base, (const Elf64_Dyn *)(base + dynamic->p_vaddr), DT_JMPREL, DT_PLTRELSZ);
    rebind(asked, base, (const Elf64_Dyn *)(base + dynamic->p_vaddr), DT_RELA, DT_RELASZ);
    return 1;
}

void tf_rebind_holder(tf_rebinding *self, const void *inside, const tf_replacement *replacements) {
    dl_iterate_phdr(visit_library, &(request){self, replacements, .inside = inside});
}

void tf_rebind_named(tf_rebinding *self, const char *stem, const tf_replacement *replacements) {
    dl_iterate_phdr(visit_library, &(request){self, replacements, .stem = stem});
}

void tf_rebind_undo(tf_rebinding *self) {
    for (; self->count > 0; self->count--)
        write_slot(self, self->slots[self->count - 1], self->before[self->count - 1]);
}

#else

void tf_rebind_holder(tf_rebinding *self, const void *inside, const tf_replacement *replacements) {
    (void)self;
    (void)inside;
    (void)replacements;
}

void tf_rebind_named(tf_rebinding *self, const char *stem, const tf_replacement *replacements) {
    (void)self;
    (void)stem;
    (void)replacements;
}

void tf_rebind_undo(tf_rebinding *self) {
    (void)self;
}

#endif
