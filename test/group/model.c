/* Random operations on groups, against lists of world ranks; and bad input. */
// test: ranks=7 layouts=shm
#include "support/check.h"

enum { SIZE = 7, POOL = 8, STEPS = 3000 };

typedef struct model {
    MPI_Group group;
    int size;
    int members[SIZE];
} model;

static MPI_Group world;
static uint64_t seed = 1;

static int rank_in(const model *m, int member)
{
    for (int rank = 0; rank < m->size; rank++)
        if (m->members[rank] == member)
            return rank;
    return MPI_UNDEFINED;
}

static void add_where(model *result, const model *from, const model *other, bool is_in_other)
{
    for (int rank = 0; rank < from->size; rank++)
        if ((rank_in(other, from->members[rank]) != MPI_UNDEFINED) == is_in_other)
            result->members[result->size++] = from->members[rank];
}

static model combine(const model *a, const model *b)
{
    model result = {0};
    switch (random_below(&seed, 3)) {
    case 0:
        result = *a;
        add_where(&result, b, a, false);
        MPI_Group_union(a->group, b->group, &result.group);
        break;
    case 1:
        add_where(&result, a, b, true);
        MPI_Group_intersection(a->group, b->group, &result.group);
        break;
    default:
        add_where(&result, a, b, false);
        MPI_Group_difference(a->group, b->group, &result.group);
    }
    return result;
}

/* A random range of the ranks, given to the library as such or as a list. */
static model choose(const model *from)
{
    const int first = random_below(&seed, from->size), last = random_below(&seed, from->size);
    const int stride = (1 + random_below(&seed, 3)) * (last < first ? -1 : 1);
    int range[1][3] = {{first, last, stride}}, ranks[SIZE];
    model chosen = {0}, rest = {0};
    for (int rank = first; stride > 0 ? rank <= last : rank >= last; rank += stride) {
        ranks[chosen.size] = rank;
        chosen.members[chosen.size++] = from->members[rank];
    }
    add_where(&rest, from, &chosen, false);
    switch (random_below(&seed, 4)) {
    case 0:
        MPI_Group_incl(from->group, chosen.size, ranks, &chosen.group);
        return chosen;
    case 1:
        MPI_Group_range_incl(from->group, 1, range, &chosen.group);
        return chosen;
    case 2:
        MPI_Group_excl(from->group, chosen.size, ranks, &rest.group);
        return rest;
    default:
        MPI_Group_range_excl(from->group, 1, range, &rest.group);
        return rest;
    }
}

static void check_against(const model *m, const model *other)
{
    const int all[SIZE + 1] = {0, 1, 2, 3, 4, 5, 6, MPI_PROC_NULL};
    int size, rank, translated[SIZE + 1], relation;
    MPI_Group_size(m->group, &size);
    MPI_Group_rank(m->group, &rank);
    CHECK_EQ(size, m->size);
    CHECK_EQ(rank, rank_in(m, world_rank()));
    CHECK_EQ(m->group == MPI_GROUP_EMPTY, size == 0);
    MPI_Group_translate_ranks(world, SIZE + 1, all, m->group, translated);
    for (int member = 0; member < SIZE; member++)
        CHECK_EQ(translated[member], rank_in(m, member));
    CHECK_EQ(translated[SIZE], MPI_PROC_NULL);

    model common = {0};
    add_where(&common, m, other, true);
    MPI_Group_compare(m->group, other->group, &relation);
    if (common.size != m->size || common.size != other->size)
        CHECK_EQ(relation, MPI_UNEQUAL);
    else if (memcmp(m->members, other->members, size * sizeof(int)) == 0)
        CHECK_EQ(relation, MPI_IDENT);
    else
        CHECK_EQ(relation, MPI_SIMILAR);
}

static void random_operations(void)
{
    model pool[POOL] = {{world, SIZE, {0, 1, 2, 3, 4, 5, 6}}};
    for (int i = 1; i < POOL; i++)
        pool[i].group = MPI_GROUP_EMPTY;
    for (int step = 0; step < STEPS; step++) {
        const model *a = &pool[random_below(&seed, POOL)], *b = &pool[random_below(&seed, POOL)];
        const model result = a->size > 0 && step % 2 ? choose(a) : combine(a, b);
        check_against(&result, b);
        model *replaced = &pool[1 + random_below(&seed, POOL - 1)];
        MPI_Group_free(&replaced->group);
        *replaced = result;
    }
    for (int i = 1; i < POOL; i++)
        MPI_Group_free(&pool[i].group);
}

static void bad_input(void)
{
    MPI_Group g;
    int out[2];
    CHECK_ERROR(MPI_Group_incl(world, 2, ((int[]){0, 7}), &g), MPI_ERR_RANK, "ranks[1] is 7");
    CHECK_ERROR(MPI_Group_excl(world, 2, ((int[]){3, 3}), &g), MPI_ERR_RANK, "second time");
    CHECK_ERROR(MPI_Group_incl(world, -1, out, &g), MPI_ERR_ARG, "n is -1");
    CHECK_ERROR(MPI_Group_range_incl(world, 1, ((int[][3]){{0, 3, 0}}), &g), MPI_ERR_ARG, "stride");
    CHECK_ERROR(MPI_Group_range_incl(world, 1, ((int[][3]){{3, 0, 1}}), &g), MPI_ERR_ARG, "stride");
    CHECK_ERROR(MPI_Group_range_excl(world, 1, ((int[][3]){{0, 7, 1}}), &g), MPI_ERR_RANK, "to 7");
    CHECK_ERROR(MPI_Group_translate_ranks(world, 1, ((int[]){9}), world, out), MPI_ERR_RANK,
                "is 9");
    CHECK_ERROR(MPI_Group_size(MPI_GROUP_NULL, out), MPI_ERR_GROUP, "MPI_GROUP_NULL");
    g = world;
    MPI_Group_free(&world);
    CHECK_ERROR(MPI_Group_free(&g), MPI_ERR_GROUP, "already been freed");
}

int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    random_operations();
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    bad_input();
    return MPI_Finalize();
}
