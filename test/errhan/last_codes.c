/* The device's codes stay in their ranges, and do not come round again when a class has used them
 * up. The module is included, so that the test can skip the eight million in between. */
// test: abis=mpich sources=util/limit.c
#include "mpid/core/error.c" // NOLINT(bugprone-suspicious-include)

#undef COUNT_OF
#include "support/check.h"

static bool says(int code, int number)
{
    char text[TEXT_SIZE];
    const bool is_known = MPID_Error_text(code, text, sizeof text);
    CHECK(!is_known || atoi(text) == number);
    CHECK_EQ(MPID_Error_class(code), MPID_ERR_ARG);
    return is_known;
}

static int error_number(int number)
{
    return MPID_Error(MPID_ERR_ARG, "%d", number);
}

int main(void)
{
    const int first = error_number(1);
    for (int number = 1; number < 2 * REMEMBERED; number++) {
        const int code = error_number(number);
        CHECK(says(code, number) && error_number(number) == code);
        CHECK(number <= 127 ? code >= 128 && code <= 16383 : code >= MPID_FIRST_LONG_CODE);
    }
    CHECK(!says(first, 1));

    last_codes[MPID_ERR_ARG] = MPID_LAST_LONG_CODE + 1 - 3 * CLASS_COUNT + MPID_ERR_ARG;
    const int last = error_number(-1);
    for (int number = -2; number > -5; number--) {
        const int code = error_number(number);
        CHECK(code <= MPID_LAST_LONG_CODE && !says(code, number));
    }
    CHECK(says(last, -1));
    CHECK_EQ(MPID_Error(MPID_ERR_RANK, "another class"), 128 + MPID_ERR_RANK);
    return 0;
}
