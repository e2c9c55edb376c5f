/* Finds the command that the arguments name, and runs it. */
#include "cli/cli.h"
#include "lib/base/text.h"
#include "perfuzz/version.h"

#include <stdio.h>
#include <string.h>

#define COMMAND(symbol) extern const cli_command symbol;
#include "cli/commands.def"
#undef COMMAND

static const cli_command *const commands[] = {
#define COMMAND(symbol) &(symbol),
#include "cli/commands.def"
#undef COMMAND
};

static bool in_group(const cli_command *command, const char *group)
{
    pfz_span name = pfz_span_of(command->name);
    return pfz_span_consume(&name, group) && pfz_span_consume(&name, " ");
}

/* Lists one group's commands, or with NULL all of them. */
static void list_commands(FILE *out, const char *group)
{
    fprintf(out, "Usage: perfuzz COMMAND [OPTION...]\n\nCommands:\n");
    for (size_t i = 0; i < PFZ_COUNT(commands); i++) {
        if (!group || in_group(commands[i], group))
            fprintf(out, "  %-16s%s\n", commands[i]->name, commands[i]->summary);
    }
    fprintf(out, "\n'perfuzz COMMAND --help' gives a command's options and an example, and\n"
                 "'perfuzz --version' the version.\n");
}

static bool asks_for_help(const char *word)
{
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0;
}

/* Makes "help COMMAND" into "COMMAND --help". */
static void move_help_last(int argc, char **argv)
{
    static char flag[] = "--help";
    if (argc > 2 && strcmp(argv[1], "help") == 0) {
        memmove(argv + 1, argv + 2, (size_t)(argc - 2) * sizeof *argv);
        argv[argc - 1] = flag;
    }
}

/* For a command that is typed without its group, such as "dump". */
static const char *first_with_last_word(const char *word)
{
    for (size_t i = 0; i < PFZ_COUNT(commands); i++) {
        const char *space = strchr(commands[i]->name, ' ');
        if (space && strcmp(space + 1, word) == 0)
            return commands[i]->name;
    }
    return NULL;
}

int main(int argc, char **argv)
{
    move_help_last(argc, argv);
    bool grouped = false;
    for (size_t i = 0; argc > 1 && i < PFZ_COUNT(commands); i++)
        grouped |= in_group(commands[i], argv[1]);
    const char *group = grouped ? argv[1] : NULL;
    int last = grouped ? 2 : 1;
    if (argc <= last || asks_for_help(argv[last])) {
        list_commands(argc <= last ? stderr : stdout, group);
        return argc <= last ? CLI_USAGE : CLI_OK;
    }
    if (strcmp(argv[1], "--version") == 0) {
        printf("perfuzz %s\n", pfz_version());
        return CLI_OK;
    }

    char name[128];
    snprintf(name, sizeof name, "%s%s%s", group ? group : "", group ? " " : "", argv[last]);
    pfz_nearest nearest = {.typed = pfz_span_of(name)};
    pfz_nearest_offer(&nearest, "--help");
    pfz_nearest_offer(&nearest, "--version");
    for (size_t i = 0; i < PFZ_COUNT(commands); i++) {
        if (strcmp(commands[i]->name, name) == 0)
            return commands[i]->run(commands[i], argc - last - 1, argv + last + 1);
        pfz_nearest_offer(&nearest, commands[i]->name);
    }
    const char *grouped_name = first_with_last_word(name);
    nearest.name = grouped_name ? grouped_name : nearest.name;
    cli_usage_error(NULL, "unknown %s '%s'%s%s%s", name[0] == '-' ? "option" : "command", name,
                    PFZ_NEAREST_ARGS(nearest));
}
