# awk -f quantity.awk SIZE|TIME VALUE MOST: succeeds if the library would read VALUE as a size or
# a time of at most MOST.

function amount(kind, text,    unit) {
    unit = tolower(text)
    if (sub(/^[0-9]+/, "", unit) == 0)
        return -1
    if (kind == "SIZE" && unit ~ /^b?$/)
        return text + 0
    if (kind == "SIZE" && unit ~ /^[kmgt](i?b)?$/)
        return text * 1024 ^ index("kmgt", substr(unit, 1, 1))
    if (kind == "TIME" && unit ~ /^[num]?s$/)
        return text * 1000 ^ index("ums", substr(unit, 1, 1))
    return unit == "" && text + 0 == 0 ? 0 : -1
}

BEGIN {
    value = amount(ARGV[1], ARGV[2])
    exit value < 0 || value > amount(ARGV[1], ARGV[3])
}
