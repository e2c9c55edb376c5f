#include "cli/cli.h"
#include "lib/base/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void list_choices(const cli_option *option, char *text, size_t capacity)
{
    size_t used = 0;
    for (const char *const *word = option->choices; *word && used < capacity; word++)
        used += (size_t)snprintf(text + used, capacity - used, "%s%s", used ? "|" : "", *word);
}

static void print_option(const cli_option *option)
{
    enum {
        HELP_COLUMN = 26
    };
    char choices[160] = "";
    if (option->choices)
        list_choices(option, choices, sizeof choices);
    int width = option->letter ? printf("  -%c, ", option->letter) : printf("  ");
    width += printf("--%s %s", option->name, option->value_name ? option->value_name : choices);
    if (width >= HELP_COLUMN) {
        putchar('\n');
        width = 0;
    }
    printf("%*s%s\n", HELP_COLUMN - width, "", option->help);
}

static _Noreturn void print_help(const cli_command *command, const cli_option *options,
                                 size_t count)
{
    printf("Usage: perfuzz %s%s %s\n\n%s\n", command->name, count ? " [OPTION...]" : "",
           command->operands, command->summary);
    if (count)
        printf("\nOptions:\n");
    for (size_t i = 0; i < count; i++)
        print_option(&options[i]);
    printf("\nExample:\n  %s\n", command->example);
    exit(CLI_OK);
}

static const cli_option *find_option(const cli_command *command, const cli_option *options,
                                     size_t count, pfz_span typed)
{
    pfz_nearest nearest = {.typed = typed};
    bool is_long = pfz_span_consume(&nearest.typed, "--");
    if (!is_long)
        nearest.typed = pfz_span_skip(typed, 1);
    pfz_nearest_offer(&nearest, "help");
    for (size_t i = 0; i < count; i++) {
        if (is_long ? pfz_span_equals(nearest.typed, options[i].name)
                    : typed.size == 2 && typed.data[1] == options[i].letter)
            return &options[i];
        pfz_nearest_offer(&nearest, options[i].name);
    }
    if (nearest.name)
        cli_usage_error(command, "unknown option %.*s (did you mean --%s?)", PFZ_SPAN_ARGS(typed),
                        nearest.name);
    cli_usage_error(command, "unknown option %.*s", PFZ_SPAN_ARGS(typed));
}

static void set_choice(const cli_command *command, const cli_option *option, const char *value)
{
    pfz_nearest nearest = {pfz_span_of(value)};
    for (unsigned i = 0; option->choices[i]; i++) {
        pfz_nearest_offer(&nearest, option->choices[i]);
        if (pfz_span_is(pfz_span_of(value), option->choices[i])) {
            *option->choice = i;
            return;
        }
    }
    char choices[160];
    list_choices(option, choices, sizeof choices);
    cli_usage_error(command, "--%s takes %s, not '%s'%s%s%s", option->name, choices, value,
                    PFZ_NEAREST_ARGS(nearest));
}

static void set_number(const cli_command *command, const cli_option *option, const char *value)
{
    pfz_span text = pfz_span_of(value);
    bool valid = option->number ? pfz_parse_uint(text, option->number)
                                : pfz_parse_int(text, option->integer);
    int64_t parsed = 0;
    if ((option->min || option->max) && !(valid && pfz_parse_int(text, &parsed) &&
                                          parsed >= option->min && parsed <= option->max)) {
        cli_usage_error(command,
                        "--%s takes a whole number from %" PRId64 " to %" PRId64 ", not '%s'",
                        option->name, option->min, option->max, value);
    }
    if (!valid)
        cli_usage_error(command, "--%s takes a whole number, not '%s'", option->name, value);
}

static void set_option(const cli_command *command, const cli_option *option, const char *value)
{
    if (option->given)
        *option->given = true;
    if (option->flag && value)
        cli_usage_error(command, "--%s takes no value", option->name);
    if (option->flag)
        *option->flag = true;
    else if (!value)
        cli_usage_error(command, "--%s needs a value", option->name);
    else if (option->text)
        *option->text = value;
    else if (option->texts && option->texts->count == option->texts->most)
        cli_usage_error(command, "--%s is given more than %zu times", option->name,
                        option->texts->most);
    else if (option->texts)
        option->texts->items[option->texts->count++] = value;
    else if (option->choice)
        set_choice(command, option, value);
    else
        set_number(command, option, value);
}

int cli_parse(const cli_command *command, const cli_option *options, size_t option_count, int argc,
              char **argv)
{
    int operands = 0;
    bool options_ended = false;
    for (int i = 0; i < argc; i++) {
        char *word = argv[i];
        if (options_ended || word[0] != '-' || word[1] == '\0') {
            argv[operands++] = word;
        } else if (strcmp(word, "--") == 0) {
            options_ended = true;
        } else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
            print_help(command, options, option_count);
        } else {
            pfz_span name;
            pfz_span rest = pfz_span_of(word);
            const char *value = pfz_span_cut(&rest, '=', &name) ? word + name.size + 1 : NULL;
            const cli_option *option = find_option(command, options, option_count, name);
            if (!value && !option->flag && i + 1 < argc)
                value = argv[++i];
            set_option(command, option, value);
        }
    }
    argv[operands] = NULL;
    return operands;
}
