/* Looks for a binary's separate debug file, where gdb and perf do. */
#include "lib/resolve/resolver.h"

enum {
    HAS_LINES = 1,
    HAS_SYMBOLS = 2
};

typedef struct search {
    pfz_resolver *r;
    const pfz_file *binary;
    pfz_file *best;
    unsigned best_has;
    const char *stale;
} search;

static unsigned what_it_has(const pfz_elf *elf)
{
    pfz_elf_section section;
    return (pfz_elf_section_of_type(elf, PFZ_SHT_SYMTAB, &section) ? HAS_SYMBOLS : 0U) |
           (pfz_elf_section_named(elf, ".debug_info", &section) ? HAS_LINES : 0U);
}

/* The one of zlib, which .gnu_debuglink has. */
static uint32_t crc32_of(pfz_bytes bytes)
{
    uint32_t table[256], crc = UINT32_MAX;
    for (uint32_t i = 0; i < PFZ_COUNT(table); i++) {
        table[i] = i;
        for (unsigned bit = 0; bit < 8; bit++)
            table[i] = table[i] >> 1 ^ (table[i] & 1 ? 0xedb88320 : 0);
    }
    for (size_t i = 0; i < bytes.size; i++)
        crc = crc >> 8 ^ table[(crc ^ bytes.data[i]) & 0xff];
    return ~crc;
}

/* Without a build id, only a checksum can prove that it belongs to the binary. */
static void try_path(search *s, const char *path, const uint32_t *crc)
{
    pfz_file file = {0};
    const pfz_binary_id *id = &s->binary->elf.id;
    if (s->best_has != (HAS_SYMBOLS | HAS_LINES) && (id->size || crc) &&
        pfz_file_open_elf(s->r, &file, path, NULL) == PFZ_OK) {
        unsigned has = what_it_has(&file.elf);
        /* `strip -x` leaves a symbol table, but a smaller one. */
        bool is_better = has > s->best_has || (has == s->best_has && has && !s->best->path &&
                                               file.bytes.size != s->binary->bytes.size);
        if (is_better && (id->size && file.elf.id.size ? pfz_binary_id_matches(id, &file.elf.id)
                                                       : crc && *crc == crc32_of(file.bytes))) {
            pfz_file_close(s->best);
            *s->best = file;
            s->best_has = has;
            return;
        }
        s->stale = is_better ? path : s->stale;
    }
    pfz_file_close(&file);
}

static void follow_link(search *s, const char *root, const char *path)
{
    pfz_elf_section link;
    if (!pfz_elf_section_named(&s->binary->elf, ".gnu_debuglink", &link))
        return;
    const char *name = (const char *)link.bytes.data;
    size_t crc_at = strnlen(name, link.bytes.size) / 4 * 4 + 4;
    if (crc_at + 4 > link.bytes.size)
        return;
    uint32_t crc = pfz_load32(name + crc_at, s->binary->elf.order);
    int folder = pfz_folder_length(path);
    try_path(s, pfz_format(s->r, "%s%.*s%s", root, folder, path, name), &crc);
    try_path(s, pfz_format(s->r, "%s%.*s.debug/%s", root, folder, path, name), &crc);
    try_path(s, pfz_format(s->r, "%s/usr/lib/debug%.*s%s", root, folder, path, name), &crc);
}

bool pfz_debug_file_open(pfz_resolver *r, const char *path, const pfz_file *binary, pfz_file *debug,
                         const char **stale)
{
    const char *root = r->options.symfs ? r->options.symfs : "", *cache = r->options.buildid_dir;
    const char *folder = pfz_format(r, "%s/usr/lib/debug", root);
    const pfz_binary_id *id = &binary->elf.id;
    search s = {r, binary, debug, what_it_has(&binary->elf)};
    *debug = (pfz_file){0};
    try_path(&s, pfz_path_by_id(r, folder, id, ".debug"), NULL);
    if (path[0] == '/') {
        follow_link(&s, root, path);
        try_path(&s, pfz_format(r, "%s%s.debug", folder, path), NULL);
        try_path(&s, pfz_format(r, "%s%s", folder, path), NULL);
    }
    try_path(&s, pfz_path_by_id(r, cache, id, "/debug"), NULL);
    /* The binary may have been stripped since it was recorded. */
    try_path(&s, pfz_path_by_id(r, cache, id, "/elf"), NULL);
    *stale = s.stale;
    return debug->path;
}
