// Boost.MPI: serialized objects, a reduction of the program's own, requests, and an exception.
#include <boost/mpi.hpp>
#include <boost/serialization/string.hpp>
#include <iostream>

#define CHECK(condition) (condition) ? void() : throw std::logic_error(#condition)

int main()
{
    boost::mpi::environment environment;
    boost::mpi::communicator world;
    const int rank = world.rank(), size = world.size(), left = (rank + size - 1) % size;

    const std::string sent = "from " + std::to_string(rank);
    std::string received;
    boost::mpi::request requests[] = {world.irecv(left, 0, received),
                                      world.isend((rank + 1) % size, 0, sent)};
    boost::mpi::wait_all(requests, requests + 2);
    CHECK(received == "from " + std::to_string(left));

    struct product {
        long operator()(long a, long b) const { return a * b; }
    };
    CHECK(boost::mpi::all_reduce(world, 3L, product()) == (size == 2 ? 9 : 81));
    CHECK(world.split(rank % 2).size() == size / 2);

    try {
        world.send(size, 0, rank);
    } catch (const boost::mpi::exception &error) {
        CHECK(error.error_class() == MPI_ERR_RANK);
        std::cout << "all is well" << std::endl;
    }
}
