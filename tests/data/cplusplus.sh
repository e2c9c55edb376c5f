#!/usr/bin/env bash
# Each public header stands alone, and is valid C++.
# shellcheck source=tests/support/test.sh
source "$(dirname "$0")/../support/test.sh"
need c++

for header in "$SOURCE_DIR"/include/perfuzz/*.h; do
    expect_exit 0 c++ -std=c++11 -Wall -Wextra -Wpedantic -Werror -fsyntax-only \
        -I "$SOURCE_DIR/include" -x c++ - <<<"#include <perfuzz/${header##*/}>"
done
