// test: env=SLUICE_SPIN_TIME=7us
/* The tool interface: control variables before and after init, counters, and what is not there. */
#include "support/check.h"

static MPI_T_cvar_handle control(const char *name, MPI_Datatype wanted_type)
{
    int index, count, bind, scope, length = 0;
    char found[64];
    MPI_Datatype type;
    MPI_T_cvar_handle handle;
    CHECK_EQ(MPI_T_cvar_get_index(name, &index), MPI_SUCCESS);
    MPI_T_cvar_get_info(index, NULL, &length, NULL, &type, NULL, NULL, NULL, &bind, &scope);
    CHECK(length == (int)strlen(name) + 1 && type == wanted_type && bind == MPI_T_BIND_NO_OBJECT);
    length = 7;
    MPI_T_cvar_get_info(index, found, &length, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
    CHECK(strcmp(found, "SLUICE") == 0);
    CHECK_EQ(MPI_T_cvar_handle_alloc(index, NULL, &handle, &count), MPI_SUCCESS);
    CHECK_EQ(count, type == MPI_CHAR ? 4096 : 1);
    return handle;
}

static void settings_can_be_written_before_init(void)
{
    unsigned long long value;
    MPI_T_cvar_handle spin = control("SLUICE_SPIN_TIME", MPI_UNSIGNED_LONG_LONG);
    CHECK(MPI_T_cvar_read(spin, &value) == MPI_SUCCESS && value == 7000);
    CHECK_EQ(MPI_T_cvar_write(spin, &(unsigned long long){1234}), MPI_SUCCESS);
    CHECK_EQ(MPI_T_cvar_write(spin, &(unsigned long long){-1}), MPI_T_ERR_INVALID);

    int flag;
    MPI_T_cvar_handle copy = control("SLUICE_KERNEL_COPY", MPI_INT);
    CHECK_EQ(MPI_T_cvar_write(copy, &(int){0}), MPI_SUCCESS);
    CHECK(MPI_T_cvar_read(copy, &flag) == MPI_SUCCESS && flag == 0);
    CHECK_EQ(MPI_T_cvar_handle_free(&copy), MPI_SUCCESS);
    CHECK_EQ(MPI_T_cvar_read(copy, &flag), MPI_T_ERR_INVALID_HANDLE);

    char before[4096], after[4096];
    MPI_T_cvar_handle channels = control("SLUICE_CHANNELS", MPI_CHAR);
    MPI_T_cvar_read(channels, before);
    CHECK_EQ(MPI_T_cvar_write(channels, "pigeon"), MPI_T_ERR_INVALID);
    MPI_T_cvar_read(channels, after);
    CHECK(before[0] != '\0' && strcmp(before, after) == 0);

    MPI_Init(NULL, NULL);
    CHECK(MPI_T_cvar_read(spin, &value) == MPI_SUCCESS && value == 1234);
    CHECK_EQ(MPI_T_cvar_write(spin, &value), MPI_T_ERR_CVAR_SET_NOT_NOW);
}

static MPI_T_pvar_handle meter(MPI_T_pvar_session session, const char *name, int wanted_class)
{
    int index, count, found_class, continuous;
    MPI_T_pvar_handle handle;
    CHECK_EQ(MPI_T_pvar_get_index(name, MPI_T_PVAR_CLASS_TIMER, &index), MPI_T_ERR_INVALID_NAME);
    CHECK_EQ(MPI_T_pvar_get_index(name, wanted_class, &index), MPI_SUCCESS);
    MPI_T_pvar_get_info(index, NULL, NULL, NULL, &found_class, NULL, NULL, NULL, NULL, NULL, NULL,
                        &continuous, NULL);
    CHECK(found_class == wanted_class && continuous == (wanted_class == MPI_T_PVAR_CLASS_LEVEL));
    CHECK_EQ(MPI_T_pvar_handle_alloc(session, index, NULL, &handle, &count), MPI_SUCCESS);
    return handle;
}

static unsigned long long reading(MPI_T_pvar_session session, MPI_T_pvar_handle handle)
{
    unsigned long long value;
    CHECK_EQ(MPI_T_pvar_read(session, handle, &value), MPI_SUCCESS);
    return value;
}

static MPI_Request register_once(void)
{
    static char buffer[8];
    MPI_Request request;
    MPI_Recv_init(buffer, sizeof buffer, MPI_BYTE, 0, 0, MPI_COMM_SELF, &request);
    return request;
}

static void count_one(void)
{
    MPI_Request request = register_once();
    MPI_Request_free(&request);
}

static void sessions_count_apart(void)
{
    MPI_T_pvar_session one, two;
    MPI_T_pvar_session_create(&one);
    MPI_T_pvar_session_create(&two);
    MPI_T_pvar_handle first = meter(one, "registrations_made", MPI_T_PVAR_CLASS_COUNTER);
    MPI_T_pvar_handle second = meter(two, "registrations_made", MPI_T_PVAR_CLASS_COUNTER);
    count_one();
    MPI_T_pvar_start(one, first);
    MPI_T_pvar_start(two, MPI_T_PVAR_ALL_HANDLES);
    count_one();
    MPI_T_pvar_stop(one, first);
    count_one();
    CHECK(reading(one, first) == 1 && reading(two, second) == 2);

    unsigned long long value;
    CHECK(MPI_T_pvar_readreset(two, second, &value) == MPI_SUCCESS && value == 2);
    MPI_T_pvar_write(one, first, &(unsigned long long){10});
    count_one();
    CHECK(reading(one, first) == 10 && reading(two, second) == 1);

    MPI_T_pvar_handle level = meter(one, "bytes_registered", MPI_T_PVAR_CLASS_LEVEL);
    MPI_Request request = register_once();
    CHECK_EQ(MPI_T_pvar_reset(one, MPI_T_PVAR_ALL_HANDLES), MPI_SUCCESS);
    CHECK(reading(one, first) == 0 && reading(one, level) > 0);
    MPI_Request_free(&request);
    CHECK_EQ(reading(one, level), 0);
    CHECK_EQ(MPI_T_pvar_stop(one, level), MPI_T_ERR_PVAR_NO_STARTSTOP);
    CHECK_EQ(MPI_T_pvar_reset(one, level), MPI_T_ERR_PVAR_NO_WRITE);

    CHECK_EQ(MPI_T_pvar_read(two, first, &value), MPI_T_ERR_INVALID_HANDLE);
    CHECK(MPI_T_pvar_handle_free(one, &first) == MPI_SUCCESS && first == MPI_T_PVAR_HANDLE_NULL);
    MPI_T_pvar_session stale = two;
    CHECK(MPI_T_pvar_session_free(&two) == MPI_SUCCESS && two == MPI_T_PVAR_SESSION_NULL);
    CHECK_EQ(MPI_T_pvar_start(stale, second), MPI_T_ERR_INVALID_SESSION);
}

static void one_category_holds_all(void)
{
    int count, index, cvars, pvars, members[2] = {-1, -1};
    CHECK(MPI_T_category_get_num(&count) == MPI_SUCCESS && count == 1);
    CHECK_EQ(MPI_T_category_get_index("device", &index), MPI_SUCCESS);
    MPI_T_category_get_info(index, NULL, NULL, NULL, NULL, &cvars, &pvars, NULL);
    CHECK(MPI_T_cvar_get_num(&count) == MPI_SUCCESS && count == cvars);
    CHECK(MPI_T_pvar_get_num(&count) == MPI_SUCCESS && count == pvars);
    CHECK(MPI_T_category_get_num_events(index, &count) == MPI_SUCCESS && count == 0);
    MPI_T_category_get_events(index, 2, members);
    MPI_T_category_get_categories(index, 2, members);
    CHECK_EQ(members[0], -1);
    MPI_T_category_get_cvars(index, 1, members);
    CHECK(members[0] == 0 && members[1] == -1);
    MPI_T_category_get_pvars(index, 2, members);
    CHECK_EQ(members[1], 1);
    CHECK_EQ(MPI_T_category_get_cvars(1, 2, members), MPI_T_ERR_INVALID_INDEX);
    CHECK_EQ(MPI_T_category_changed(&count), MPI_SUCCESS);
}

static void there_are_no_events(void)
{
    const int no_index = MPI_T_ERR_INVALID_INDEX, no_handle = MPI_T_ERR_INVALID_HANDLE;
    const MPI_T_cb_safety safety = MPI_T_CB_REQUIRE_NONE;
    MPI_T_event_registration none = NULL;
    MPI_Info info = MPI_INFO_NULL;
    MPI_Count time;
    int n;
    CHECK(MPI_T_event_get_num(&n) == MPI_SUCCESS && n == 0);
    CHECK(MPI_T_source_get_num(&n) == MPI_SUCCESS && n == 0);
    CHECK_EQ(MPI_T_event_get_index("any", &n), MPI_T_ERR_INVALID_NAME);
    CHECK_EQ(MPI_T_event_get_info(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0), no_index);
    CHECK_EQ(MPI_T_source_get_info(0, 0, 0, 0, 0, 0, 0, 0, 0), no_index);
    CHECK_EQ(MPI_T_source_get_timestamp(0, &time), no_index);
    CHECK_EQ(MPI_T_event_handle_alloc(0, NULL, info, &none), no_index);
    CHECK_EQ(MPI_T_event_handle_set_info(none, info), no_handle);
    CHECK_EQ(MPI_T_event_handle_get_info(none, &info), no_handle);
    CHECK_EQ(MPI_T_event_handle_free(none, NULL, NULL), no_handle);
    CHECK_EQ(MPI_T_event_register_callback(none, safety, info, NULL, NULL), no_handle);
    CHECK_EQ(MPI_T_event_callback_set_info(none, safety, info), no_handle);
    CHECK_EQ(MPI_T_event_callback_get_info(none, safety, &info), no_handle);
    CHECK_EQ(MPI_T_event_set_dropped_handler(none, NULL), no_handle);
    CHECK_EQ(MPI_T_event_read(NULL, 0, &n), no_handle);
    CHECK_EQ(MPI_T_event_copy(NULL, &n), no_handle);
    CHECK_EQ(MPI_T_event_get_timestamp(NULL, &time), no_handle);
    CHECK_EQ(MPI_T_event_get_source(NULL, &n), no_handle);
    CHECK_EQ(MPI_T_enum_get_info(MPI_T_ENUM_NULL, &n, NULL, NULL), no_handle);
    CHECK_EQ(MPI_T_enum_get_item(MPI_T_ENUM_NULL, 0, &n, NULL, NULL), no_handle);
}

int main(void)
{
    int provided, count;
    CHECK_EQ(MPI_T_cvar_get_num(&count), MPI_T_ERR_NOT_INITIALIZED);
    CHECK_EQ(MPI_T_init_thread(MPI_THREAD_MULTIPLE, &provided), MPI_SUCCESS);
    CHECK_EQ(MPI_T_init_thread(MPI_THREAD_SINGLE, &provided), MPI_SUCCESS);
    CHECK_EQ(MPI_T_finalize(), MPI_SUCCESS);
    CHECK_EQ(MPI_T_cvar_get_num(NULL), MPI_T_ERR_INVALID);
    settings_can_be_written_before_init();
    sessions_count_apart();
    MPI_Finalize();
    one_category_holds_all();
    there_are_no_events();
    CHECK_EQ(MPI_T_finalize(), MPI_SUCCESS);
    CHECK_EQ(MPI_T_finalize(), MPI_T_ERR_NOT_INITIALIZED);
    return 0;
}
