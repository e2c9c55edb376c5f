/* Gives each place its functions, as people read them. binutils demangle, and know source lines. */
#include "common/os/addr2line.h"
#include "common/os/file.h"
#include "common/profile/model.h"
#include "lib/base/error.h"
#include "lib/base/io.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

enum {
    /* c++filt splits a word of 32 KiB. */
    LONGEST_MANGLED = 16384,
    MOST_MESSAGES = 10,
};

typedef struct function_key {
    uint64_t start; /* 0 where one name is one function */
    const char *path, *stored_name;
} function_key;

typedef struct namer {
    profile *p;
    profile_naming naming;
    filter *demangler;
    pfz_intern_table namesakes; /* a path and a name to how many functions have them */
    pfz_intern_table by_name;   /* a path and a stored name to the first function that has them */
    filter *addr2line;
    const pfz_object *open;
    unsigned files_without_lines;
    pfz_error failure;
} namer;

static const char *kept(profile *p, pfz_span text)
{
    return pfz_key_of(intern(&p->texts, text.size ? text.data : "", text.size));
}

static const char *kept_and_freed(profile *p, char *text)
{
    const char *copy = kept(p, pfz_span_of(text));
    free(text);
    return copy;
}

static bool is_mangled(const char *name)
{
    size_t size = 0;
    while (isgraph((unsigned char)name[size]))
        size++;
    return name[0] == '_' && (name[1] == 'Z' || name[1] == 'R') && !name[size] &&
           size < LONGEST_MANGLED;
}

/* As perf shows it: without parameters, and without Rust's hashes. */
static const char *demangled(namer *n, const char *name)
{
    char program[] = "c++filt", options[] = "-pi";
    pfz_span line;
    if (n->naming.mangled || !is_mangled(name))
        return name;
    if (!n->demangler &&
        !(n->demangler = filter_open((char *[]){program, options, NULL}, &n->failure))) {
        pfz_error_prefix(&n->failure, "names stay mangled until binutils are installed");
        n->naming.mangled = true;
        return name;
    }
    if (filter_ask(n->demangler, "%s\n", name) && filter_read_line(n->demangler, &line))
        return kept(n->p, line);
    /* This name has ended it, and the next may do better. */
    filter_close(n->demangler);
    n->demangler = NULL;
    return name;
}

/* The first of a name keeps it, and the next is "NAME#2". */
static const char *numbered(namer *n, const char *path, const char *counted, const char *shown)
{
    const char *key[] = {path, counted, shown};
    uint32_t *count = intern(&n->namesakes, key, sizeof key)->value;
    return ++*count == 1 ? shown : kept_and_freed(n->p, xprintf("%s#%" PRIu32, shown, *count));
}

/* Linkers give equal functions one address. perf shows the longest of their demangled names. */
static const char *shown_name(namer *n, const char *name, pfz_strings aliases)
{
    const char *best = NULL;
    for (size_t i = 0; i < aliases.count && is_mangled(name) && !n->naming.mangled; i++) {
        const char *alias = demangled(n, kept(n->p, pfz_span_of(aliases.items[i])));
        size_t hidden = strspn(alias, "_"), least = best ? strspn(best, "_") : SIZE_MAX;
        if (hidden < least || (best && hidden == least && strlen(alias) > strlen(best)))
            best = alias;
    }
    return best ? best : demangled(n, name);
}

/* With no start, it is any function of its name: an inlined one, or generated code that is made
 * again. */
static function *function_of(namer *n, const pfz_object *object, const pfz_symbol *symbol)
{
    bool stays = object->kind != PFZ_OBJECT_ANONYMOUS && object->kind != PFZ_OBJECT_KSYMBOL;
    const function_key key = {stays ? symbol->start : 0, kept(n->p, pfz_span_of(object->path)),
                              kept(n->p, pfz_span_of(symbol->name))};
    const char *name[] = {key.path, key.stored_name};
    function **first = intern(&n->by_name, name, sizeof name)->value;
    if (*first && !key.start)
        return *first;
    const pfz_interned *entry = intern(&n->p->functions, &key, sizeof key);
    function *found = entry->value;
    if (!found->name) {
        const char *shown = shown_name(n, key.stored_name, symbol->aliases);
        *found = (function){entry->number, key.path, numbered(n, key.path, key.stored_name, shown),
                            numbered(n, key.path, NULL, shown)};
    }
    *first = *first ? *first : found;
    return found;
}

static function *own_function(namer *n, const pfz_frame *frame)
{
    const pfz_object *object = frame->object;
    if (frame->symbol)
        return function_of(n, object, frame->symbol);
    char *name = xprintf("%s+0x%" PRIx64, pfz_file_name(object->path), frame->offset);
    function *unnamed = function_of(n, object, &(pfz_symbol){.name = name});
    free(name);
    return unnamed;
}

/* What addr2line has said of one place so far. */
typedef struct answer {
    namer *n;
    site *at;
    const char *name; /* of the last function, which is inlined if another follows */
} answer;

static void activate(activation *last, function *running)
{
    last->function = running;
    running->file = running->file ? running->file : last->file;
}

static void take_place(void *context, const source_place *place)
{
    answer *a = context;
    profile *p = a->n->p;
    if (a->n->naming.inlined && a->name && *a->name) {
        activation *last = &p->activations[p->activation_count - 1];
        activate(last, function_of(a->n, a->at->frame.object, &(pfz_symbol){.name = a->name}));
        last->is_inlined = true;
        (void)XPUSH(p->activations, p->activation_count);
    }
    uint32_t known = p->texts.count;
    /* Without frames for what is inlined, the line is that of the call. */
    bool has_line = a->n->naming.lines && place->file.size && place->line;
    p->activations[p->activation_count - 1] =
        (activation){NULL, has_line ? kept(p, place->file) : NULL, has_line ? place->line : 0};
    if (p->texts.count != known)
        inputs_add(p->activations[p->activation_count - 1].file);
    a->name = kept(p, place->function);
}

static void tell_of_no_lines(namer *n, const char *path, const char *cause)
{
    if (n->files_without_lines++ < MOST_MESSAGES)
        n->naming.say("no source lines from %s: %s", path, cause);
}

static void open_source(namer *n, const pfz_object *object)
{
    bool is_new =
        !n->open || strcmp(n->open->path, object->path) != 0 || n->open->file != object->file;
    n->open = object;
    if (!is_new)
        return;
    filter_close(n->addr2line);
    n->addr2line = object->file ? addr2line_open(object->file, &n->failure) : NULL;
    if (object->file && !n->addr2line)
        pfz_error_prefix(&n->failure, "source lines need binutils");
    else if (!object->file && object->kind == PFZ_OBJECT_FILE && object->path[0] == '/' &&
             !object->problem)
        tell_of_no_lines(n, object->path, "build it with -g, or install its debug file");
}

static void ask_for_source(namer *n, site *at)
{
    uint64_t address = at->frame.object_address - at->frame.is_return;
    if (n->open != at->frame.object)
        open_source(n, at->frame.object);
    if (n->addr2line && !addr2line_visit(n->addr2line, address, take_place, &(answer){n, at})) {
        tell_of_no_lines(n, n->open->file, "addr2line cannot read it");
        filter_close(n->addr2line);
        n->addr2line = NULL;
    }
}

static int compare_sites(const void *left, const void *right)
{
    const pfz_frame *a = &(*(site *const *)left)->frame, *b = &(*(site *const *)right)->frame;
    if (a->object != b->object)
        return a->object->index < b->object->index ? -1 : 1;
    if (a->object_address != b->object_address)
        return a->object_address < b->object_address ? -1 : 1;
    return (a->place > b->place) - (a->place < b->place);
}

pfz_status profile_name(profile *p, profile_naming naming, pfz_error *error)
{
    namer n = {p, naming, .namesakes = {sizeof(uint32_t)}, .by_name = {sizeof(void *)}};
    site **order = xcalloc(p->site_count, sizeof(site *));
    size_t count = 0;
    for (size_t i = 0; i < p->site_count; i++) {
        if (p->sites[i].frame.object)
            order[count++] = &p->sites[i];
    }
    qsort(order, count, sizeof(site *), compare_sites);
    for (size_t i = 0; i < count && naming.inlined; i++)
        own_function(&n, &order[i]->frame);
    for (size_t i = 0; i < count; i++) {
        site *at = order[i];
        at->first = p->activation_count;
        (void)XPUSH(p->activations, p->activation_count);
        if (naming.lines || naming.inlined)
            ask_for_source(&n, at);
        activate(&p->activations[p->activation_count - 1], own_function(&n, &at->frame));
        at->count = p->activation_count - at->first;
    }
    free(order);
    filter_close(n.addr2line);
    filter_close(n.demangler);
    pfz_intern_free(&n.namesakes);
    pfz_intern_free(&n.by_name);
    if (n.failure.status && error)
        *error = n.failure;
    return n.failure.status;
}
