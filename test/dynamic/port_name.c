/* The parser of port names, on damaged names: it accepts only what it would have written. */
// test: abis=mpich sources=mpi/dynamic/port_name.c
#include "mpi/dynamic/port_name.h"

#include "support/check.h"

static const char good[] = "sluice://192.168.100.200:65535/0123456789abcdef0123456789abcdef";

static void damage(char *text, uint64_t *seed)
{
    const int length = (int)strlen(text), at = random_below(seed, length + 1);
    const char letters[] = "0159af:./ %\n\377x";
    switch (random_below(seed, 3)) {
    case 0:
        memmove(text + at + 1, text + at, length - at + 1);
        text[at] = letters[random_below(seed, sizeof letters - 1)];
        break;
    case 1:
        memmove(text + at, text + at + 1, length - at);
        break;
    default:
        text[at] = letters[random_below(seed, sizeof letters)];
    }
}

int main(void)
{
    port_name name;
    CHECK(port_name_read(good, &name));
    CHECK_EQ(ntohs(name.address.sin_port), 65535);
    CHECK(!port_name_read("sluice://1.2.3.4:65536/0123456789abcdef0123456789abcdef", &name));
    CHECK(!port_name_read("sluice://1.2.3.4:80/0123", &name));
    CHECK(!port_name_read("", &name));
    char *endless = memset(allocate(PORT_NAME_SIZE), '1', PORT_NAME_SIZE);
    CHECK(!port_name_read(endless, &name)); /* a sanitizer sees that it reads no further */
    free(endless);

    uint64_t seed = 1;
    int accepted = 0;
    for (int round = 0; round < 100000; round++) {
        char text[2 * sizeof good] = "", again[PORT_NAME_SIZE];
        memcpy(text, good, sizeof good);
        for (int i = random_below(&seed, 4); i >= 0; i--)
            damage(text, &seed);
        if (!port_name_read(text, &name))
            continue;
        accepted++;
        port_name_write(&name, again);
        CHECK(strcmp(again, text) == 0 && strlen(name.secret) == PORT_SECRET_DIGITS);
    }
    CHECK(accepted > 0 && accepted < 50000);
    return 0;
}
