/* Each setting takes seeded noise, or else refuses it by name and keeps its value. */
#include "device/device.h"

enum { ROUNDS = 5000 };

static uint64_t seed = 8;

static void make_noise(char *text, size_t size)
{
    static const char *const pieces[] = {
        "0", "1",  "64", "4096", "18446744073709551615", "-", ".",   " ",   "\t",  ",", "%s",  "k",
        "M", "iB", "T",  "ms",   "99999999999999999999", "s", "yes", "off", "shm", "/", "\xff"};
    text[0] = '\0';
    for (int left = 1 + random_below(&seed, 4); left > 0; left--)
        snprintf(text + strlen(text), size - strlen(text), "%s",
                 pieces[random_below(&seed, COUNT_OF(pieces))]);
}

static uint64_t value_of(const MPID_Variable *setting)
{
    uint64_t value = 0;
    memcpy(&value, setting->value,
           setting->kind == MPID_VARIABLE_FLAG     ? sizeof(bool)
           : setting->kind == MPID_VARIABLE_NUMBER ? sizeof(int)
                                                   : sizeof value);
    return value;
}

static void try_setting(int index, const MPID_Variable *setting)
{
    static char text[MPID_MAX_SETTING + 1];
    int taken = 0;
    for (int round = 0; round < ROUNDS; round++) {
        make_noise(text, sizeof text);
        const uint64_t before = value_of(setting);
        const int error = MPID_Setting_override(index, text);
        taken += error == MPID_SUCCESS;
        if (error != MPID_SUCCESS) {
            CHECK_DEVICE_ERROR(error, MPID_Error_class(error), setting->name);
            CHECK_EQ(value_of(setting), before);
        }
    }
    CHECK(taken > 0 && (taken < ROUNDS || setting->kind == MPID_VARIABLE_TEXT));
    memset(text, ' ', MPID_MAX_SETTING);
    CHECK_DEVICE_ERROR(MPID_Setting_override(index, text), MPID_ERR_ARG, "longer than 4095");
    CHECK_EQ(MPID_Setting_override(index, text + 1), MPID_SUCCESS);
}

int main(void)
{
    for (int index = 0; MPID_Setting(index); index++)
        try_setting(index, MPID_Setting(index));
    return 0;
}
