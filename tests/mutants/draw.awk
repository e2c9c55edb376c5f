# Draws small changes to the lines that an lcov file says were reached, and prints one a line:
#   NUMBER <tab> FILE:LINE <tab> FUNCTION <tab> KIND <tab> THE LINE AS CHANGED
#
#   awk -v seed=N -v count=N -f draw.awk COVERAGE.info FILE.c...

function random(below) {
    state = state * 48271 % 2147483647
    return int(state / 7) % below
}

function depth_of(text,    copy) {
    copy = text
    return gsub(/\(/, "", copy) - gsub(/\)/, "", copy)
}

function offer(kind, changed) {
    if (place[lines] != file ":" FNR) {
        place[++lines] = file ":" FNR
        function_of[lines] = name
    }
    changes[lines, choices[lines]++] = kind "\t" changed
}

function offer_drop(text) {
    # A function's last return, and a declaration, cannot be left out.
    if (text ~ /;$/ && text !~ /^(if|else|for|while|do|case|default|fallthrough|guard|[}A-Z_]+\()/ && text !~ /^}/ &&
        (text ~ /^(return|goto|break|continue)/ ? $0 ~ /^\t\t/ : text !~ /^[a-z_0-9]+ +[*a-z_]/))
        offer("drop", "{ if (!MUTANT) " text " }")
}

function offer_inversion(text,    start, end) {
    if (!match(text, /^(} )?(else )?if \(/))
        return
    start = RLENGTH
    for (end = start; end <= length(text) && depth_of(substr(text, start, end - start + 1)); end++)
        continue
    if (end <= length(text))
        offer("invert", substr(text, 1, start) "MUTANT ^ !!" substr(text, start, end - start + 1) substr(text, end))
}

function offer_constant(text,    old, other) {
    if (text ~ /^(case|static)|BUILD_BUG|"|\/\*/ || !match(text, /[ (](-E[A-Z0-9]+|true|false|[0-9]+)[ ,;)]/))
        return
    old = substr(text, RSTART + 1, RLENGTH - 2)
    other = old ~ /^-E/ ? (old == "-EINVAL" ? "-EPERM" : "-EINVAL") : old ~ /^(true|false|0|1)$/ ? "!" old : old + 1
    offer("constant", substr(text, 1, RSTART) "(MUTANT ? " other " : " old ")" substr(text, RSTART + RLENGTH - 1))
}

FNR == 1 || /^SF:/ {
    file = FNR == NR ? $0 : FILENAME
    sub(/.*\//, "", file)
}
FNR == NR {
    if (split($0, parts, /[:,]/) == 3 && parts[1] == "DA" && parts[3] > 0)
        reached[file, parts[2]] = 1
    next
}
/^[a-zA-Z_].*\(/ && match($0, /[a-zA-Z_0-9]+\(/) {
    name = substr($0, RSTART, RLENGTH - 1)
    is_of_boot = /__init/
}
{
    text = $0
    sub(/^[ \t]+/, "", text)
    if (inside && !is_of_boot && !continues && !depth_of(text) && (file, FNR) in reached && text !~ /[\t\\]|^[=?:&|.]/) {
        offer_drop(text)
        offer_inversion(text)
        offer_constant(text)
    }
    if (text !~ /^(\/\*|\*[ \/]|\*$|#)/) {
        open += depth_of(text)
        continues = open || text ~ /[-+=,|&?]$/
    }
}
/^\{/ { inside = 1; open = continues = 0 }
/^\}/ { inside = 0 }

END {
    state = 1 + seed * 7919
    for (drawn = 0; drawn < count && drawn < lines;) {
        line = 1 + random(lines)
        if (!taken[line]++)
            print ++drawn "\t" place[line] "\t" function_of[line] "\t" changes[line, random(choices[line])]
    }
}
