#!/usr/bin/env bash
# Includes form no cycle, between files or between modules, and lead only to the groups that may be used.
# shellcheck source=tests/support/test.sh
source "$(dirname "$0")/../support/test.sh"
need tsort

# A source file and its header count as one.
(cd "$SOURCE_DIR/src" && grep -rE '^#include "' --include='*.[ch]' .) |
    sed -E 's|^\./||; s|\.[ch]:#include "| |; s|\.[a-z]+".*||' | grep -v ' perfuzz/' >includes
(($(wc -l <includes) > 500)) || fail "the includes were not understood"
expect_exit 0 tsort includes
sed -E 's|/[a-z_0-9]+( \|$)|\1|g' includes >modules
expect_exit 0 tsort modules

declare -A uses=([lib]='' [common]=lib [guest]='lib common' [kernel]='lib common' [parser]='lib common'
    [cli]='lib common kernel parser')
# A reproducer's own helpers are text, which is quoted along with the runtime.
while read -r from to; do
    [[ " ${from%%/*} ${uses[${from%%/*}]} " == *" ${to%%/*} "* ]] || fail "$from includes $to"
done < <(grep -vE '^kernel/emit/(standalone|measures) guest/runtime/' includes)
