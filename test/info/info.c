/* Info objects, before init, in between and after finalize. */
// test: args=one,two
#include "support/check.h"

static void check_value(MPI_Info info, const char *key, const char *wanted)
{
    char value[MPI_MAX_INFO_VAL + 1];
    int size = sizeof value, found;
    MPI_Info_get_string(info, key, &size, value, &found);
    CHECK_EQ(found, wanted != NULL);
    if (wanted && strcmp(value, wanted) != 0)
        FAIL("%s is \"%s\", not \"%s\"", key, value, wanted);
}

static void keys_keep_their_order(void)
{
    MPI_Info info, copy;
    MPI_Info_create(&info);
    MPI_Info_set(info, "b", "1");
    MPI_Info_set(info, "a", "2");
    MPI_Info_set(info, "c", "");
    MPI_Info_set(info, "b", "4");
    MPI_Info_dup(info, &copy);
    MPI_Info_delete(info, "a");
    check_value(info, "a", NULL);
    check_value(info, "c", "");
    MPI_Info_free(&info);
    CHECK(info == MPI_INFO_NULL);

    int count;
    MPI_Info_get_nkeys(copy, &count);
    CHECK_EQ(count, 3);
    for (int n = 0; n < count; n++) {
        char key[MPI_MAX_INFO_KEY + 1];
        MPI_Info_get_nthkey(copy, n, key);
        CHECK(key[0] == "bac"[n] && key[1] == 0);
    }
    check_value(copy, "b", "4");
    MPI_Info_free(&copy);
}

static void short_buffers_are_respected(void)
{
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "key", "abcdef");
    char value[8] = "-------";
    int size = 0, found;
    MPI_Info_get_string(info, "key", &size, NULL, &found);
    CHECK(found && size == 7);
    size = 3;
    MPI_Info_get_string(info, "key", &size, value, &found);
    CHECK(size == 7 && memcmp(value, "ab\0----", 8) == 0);
    MPI_Info_get(info, "key", 3, value, &found);
    CHECK(memcmp(value, "abc\0---", 8) == 0);
    MPI_Info_get_valuelen(info, "key", &size, &found);
    CHECK_EQ(size, 6);
    MPI_Info_get_string(info, "other", &size, value, &found);
    CHECK(!found && size == 6);
    MPI_Info_free(&info);
}

static void the_environment_is_described(const char *command)
{
    check_value(MPI_INFO_ENV, "command", command);
    check_value(MPI_INFO_ENV, "argv", "one two");
    check_value(MPI_INFO_ENV, "maxprocs", "1");
    check_value(MPI_INFO_ENV, "thread_level", "MPI_THREAD_SINGLE");

    MPI_Info info;
    MPI_Info_create_env(2, (char *[]){"solver", "-v", NULL}, &info);
    check_value(info, "command", "solver");
    check_value(info, "argv", "-v");
    MPI_Info_free(&info);
}

static void bad_input_changes_nothing(void)
{
    char text[MPI_MAX_INFO_VAL + 2] = "";
    memset(text, 'x', sizeof text - 1);
    char length[32];
    snprintf(length, sizeof length, "%d characters", MPI_MAX_INFO_VAL + 1);
    MPI_Info info, environment = MPI_INFO_ENV;
    MPI_Info_create(&info);
    MPI_Info_set(info, "key", "kept");
    CHECK_ERROR(MPI_Info_set(info, "", "v"), MPI_ERR_INFO_KEY, "empty");
    CHECK_ERROR(MPI_Info_set(info, text, "v"), MPI_ERR_INFO_KEY, length);
    CHECK_ERROR(MPI_Info_set(info, "key", text), MPI_ERR_INFO_VALUE, length);
    CHECK_ERROR(MPI_Info_delete(info, "absent"), MPI_ERR_INFO_NOKEY, "absent");
    CHECK_ERROR(MPI_Info_get_nthkey(info, 1, text), MPI_ERR_ARG, "n is 1");
    CHECK_ERROR(MPI_Info_free(&environment), MPI_ERR_INFO, "predefined");
    check_value(info, "key", "kept");
    const MPI_Info stale = info;
    MPI_Info_free(&info);
    CHECK_ERROR(MPI_Info_set(stale, "key", "v"), MPI_ERR_INFO, "freed");
}

int main(int argc, char **argv)
{
    keys_keep_their_order();
    MPI_Init(&argc, &argv);
    short_buffers_are_respected();
    the_environment_is_described(argv[0]);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    bad_input_changes_nothing();
    MPI_Finalize();
    keys_keep_their_order();
    return 0;
}
