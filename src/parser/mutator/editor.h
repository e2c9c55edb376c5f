/* What making and changing a model takes, and the parts that do it. */
#ifndef PFZ_MUTATOR_EDITOR_H
#define PFZ_MUTATOR_EDITOR_H

#include "lib/base/rng.h"
#include "parser/mutator/model.h"

typedef struct editor {
    model *file;
    pfz_rng *rng;
    size_t (*engine)(uint8_t *data, size_t size, size_t max_size); /* or NULL */
    const struct target *kernel; /* that attrs are generated for */
    bool wild;                   /* a value may be one that no real recording holds */
    uint64_t clock;              /* of the last record made */
    pfz_decoder decoder;
    pfz_buf scratch;

    model *donor; /* parsed when it is first needed */
    pfz_bytes donor_bytes;
    bool donor_parsed;
} editor;

/* values.c: values that agree with each other, so that a sample lands in a known task and map. */

enum {
    FIRST_PID = 1000,
    PID_COUNT = 3,
    CPU_COUNT = 4,
    MAP_LENGTH = 0x10000,
};

#define KERNEL_BASE UINT64_C(0xffffffff81000000)

/* For a member of that name, which may be NULL. */
uint64_t value_number(editor *ed, const char *name, unsigned bytes);
const char *value_text(editor *ed, const char *name);
uint64_t value_map_base(editor *ed);
uint64_t value_event_id(editor *ed, const model_event *event);
size_t value_count(editor *ed);
/* Mostly small words, which make sense as counts and offsets. */
pfz_bytes value_bytes(editor *ed, size_t size);

/* changes.c: blind changes to a number or to bytes. */

uint64_t value_mutated(editor *ed, uint64_t value, unsigned bytes);
/* A changed copy, which may differ in length. */
pfz_bytes bytes_mutated(editor *ed, pfz_bytes bytes);
/* Gives the size, offset or count of `bytes` bytes that lies there a value it should not have. */
void break_number(pfz_rng *rng, uint8_t *at, unsigned bytes, pfz_byte_order order,
                  uint64_t file_size);

/* members.c: any structure that a schema describes. */

void members_fill(editor *ed, const pfz_schema *schema, void *body, uint16_t misc);
/* Changes one member, at any depth. */
bool members_edit(editor *ed, const pfz_schema *schema, void *body, uint16_t misc);

/* samples.c */

void read_values_fill(editor *ed, const model_event *event, pfz_read_values *values);
/* Gives new values to the `fields` of the sample, and leaves the others. */
void sample_fill(editor *ed, const model_event *event, uint64_t fields, pfz_sample *sample);

/* records.c. An event may be NULL when the file has none. */

/* NULL when it does not decode. The result is the editor's, and may be changed. */
pfz_record *record_open(editor *ed, const model_record *record, const model_event *event,
                        pfz_byte_order order);
/* Encodes it for the event, with values for the fields that it lacks. Leaves `to` on failure. */
bool record_close(editor *ed, const pfz_record *record, const model_event *event, model_record *to);
/* A new record of any type. `body` may be NULL, for one with drawn values. */
model_record record_make(editor *ed, uint32_t type, uint16_t misc, const void *body,
                         const model_event *event);
uint16_t record_draw_misc(editor *ed, uint32_t type);
/* Moves a record of `source` into the file, under the event's layout. */
model_record record_import(editor *ed, model *source, const model_record *record,
                           const model_event *event);

/* events.c */

/* A generated attr that suits a recording, in the arena. */
pfz_attr *event_draw_attr(editor *ed);
model_event *event_pick(editor *ed);
/* Adds an event with ids of its own. NULL when there is no room. */
model_event *event_add(editor *ed, const pfz_attr *attr);
/*
 * Gives the event another attr, unless that is NULL, and re-encodes its records to match. In
 * harmony, the records of all events go on to name their event in one way, as a reader needs.
 */
void event_change(editor *ed, model_event *event, pfz_attr *attr, bool in_harmony);

/* features.c and tracing.c */

pfz_bytes feature_encode(editor *ed, unsigned id, const pfz_features *values);
/* A new section for any id. */
pfz_bytes feature_make(editor *ed, unsigned id);
/* Adds it, with what it needs before it. */
void feature_add(editor *ed, unsigned id);
bool feature_edit(editor *ed, model_feature *feature);
/* A section of `source` as the file would hold it. */
pfz_bytes feature_import(editor *ed, model *source, const model_feature *feature);
/* Remakes the features that describe the events. */
void features_follow_events(editor *ed);
pfz_bytes tracing_data_make(editor *ed);

/* tracepoints.c */

typedef struct field_form {
    const char *declaration;
    unsigned size;
    bool is_signed;
} field_form;

typedef struct known_tracepoint {
    uint8_t topic;
    const char *system, *name;
    field_form fields[8]; /* the last has no size */
} known_tracepoint;

/* NULL for any other id. */
const known_tracepoint *tracepoint_known(uint64_t id);
/* For a known one. */
pfz_bytes tracepoint_raw(editor *ed, uint64_t id);

/* generate.c: fills an empty model. */
void generate_file(editor *ed, size_t size_hint);

/* The mutations. Each returns false when the file has nothing for it to work on. */

typedef bool mutation_fn(editor *ed);

#define MUTATION(name, weight) bool mutate_##name(editor *ed);
#include "parser/mutator/mutations.def"

/* NULL when there is no donor, or it does not parse. */
model *editor_donor(editor *ed);

/* The inside of a mutator. */
struct mutator {
    editor ed;
    model file, donor;
    struct target *kernel;
    bool prefers_small;
    pfz_buf out;
    pfz_buf sites; /* of `out` */
    pfz_buf description;
};

/* Damages one thing on purpose, as the last step: either in the model or in the emitted bytes. */
typedef struct breakage {
    const char *name;
    unsigned weight;
    mutation_fn *in_model;
    bool (*in_bytes)(editor *ed, pfz_buf *out, const pfz_buf *sites);
} breakage;

extern const breakage breakages[];
extern const size_t breakage_count;

#endif
