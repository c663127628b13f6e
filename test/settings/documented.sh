#!/bin/bash
# The table in docs/tuning.md is what `sluice-info --markdown` prints.
# test:
. "$SOURCE/test/support/check.sh"

# configure can change these defaults.
mask() {
    sed -E 's/^(\| .SLUICE_(CHANNELS|EAGER_LIMIT|PIN|REGISTER_LIMIT|SPIN_TIME). \|)[^|]*/\1/'
}
diff <(sed -n '/^| variable | default/,/^$/{/./p}' "$SOURCE/docs/tuning.md" | mask) \
    <("$PREFIX/bin/sluice-info" --markdown | mask)
