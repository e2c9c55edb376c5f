# shellcheck shell=bash
# Completion for perfuzz. It reads the command's own --help, so it knows every command and option.

_perfuzz() {
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
    local program=${COMP_WORDS[0]/#\~/$HOME} commands words='' help command at
    program=${program//[\\\"\']/}
    commands=$("$program" --help 2>/dev/null | sed -n 's/^  \([a-z][a-z -]*[a-z]\)  .*/\1/p')
    command=("${COMP_WORDS[1]}")
    COMPREPLY=()
    # Bash splits --option=value into three words.
    [[ $current != = ]] || current=
    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
    for ((at = 1; at < COMP_CWORD; at++)); do
        [[ ${COMP_WORDS[at]} != -- ]] || return 0
    done

    if ((COMP_CWORD == 1)); then
        words="$(cut -d ' ' -f 1 <<<"$commands" | uniq) --help --version"
    elif [[ $'\n'$commands == *$'\n'"${command[0]} "* ]] && ((COMP_CWORD == 2)); then
        words=$(awk -v group="${command[0]}" '$1 == group { print $2 }' <<<"$commands")
    else
        grep -qxF -- "${command[0]}" <<<"$commands" || command+=("${COMP_WORDS[2]}")
        grep -qxF -- "${command[*]}" <<<"$commands" || return 0
        help=$("$program" "${command[@]}" --help)
        if [[ $current == -* ]]; then
            words="$(sed -n 's/^  \(-., \)\{0,1\}\(--[a-z-]*\).*/\2/p' <<<"$help") --help"
        else
            # The choices of an option, or those of the command's operand.
            words=$(awk -v option="$previous" '
                NR == 1 && $NF ~ /^[a-z|-]*\|[a-z|-]*$/ { print $NF }
                $1 == option && $2 ~ /\|/ { print $2 }' <<<"$help" | tr '|' ' ')
        fi
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

# Whatever else is wanted is a path.
complete -o default -o bashdefault -F _perfuzz perfuzz
