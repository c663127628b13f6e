#!/bin/bash
# CMake, Meson and pkg-config find Sluice for C, C++ and Fortran, though MPICH is installed too,
# and though its path has a space.
# test: timeout=120 slow
. "$SOURCE/test/fortran/support.sh"
need_program cmake
need_program meson
cp -a "$PREFIX" 'new place'
PREFIX="$(realpath .)/new place"
MPICC=$PREFIX/bin/mpicc MPIFORT=$PREFIX/bin/mpifort MPIEXEC=$PREFIX/bin/mpiexec

echo '#include <mpi.h>
#include <stdio.h>
int main(void)
{
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    MPI_Init(NULL, NULL);
    MPI_Get_library_version(version, &length);
    puts(version);
    return MPI_Finalize() + !SLUICE;
}' | tee C.c >CXX.cpp
echo 'use mpi_f08
character(len=MPI_MAX_LIBRARY_VERSION_STRING) :: version
call MPI_Init()
call MPI_Get_library_version(version, length)
print *, version(:length)
call MPI_Finalize()
end' >Fortran.f90

run_all() {
    for language in C CXX Fortran; do
        expect 0 Sluice "$MPIEXEC" -n 2 "$1/$language"
    done
}

cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.10)
project(version C CXX Fortran)
find_package(MPI 5.0 REQUIRED)
if(NOT (MPI_Fortran_HAVE_F77_HEADER AND MPI_Fortran_HAVE_F90_MODULE AND MPI_Fortran_HAVE_F08_MODULE))
    message(FATAL_ERROR "a Fortran interface is missing")
endif()
foreach(file C.c CXX.cpp Fortran.f90)
    get_filename_component(language ${file} NAME_WE)
    add_executable(${language} ${file})
    target_link_libraries(${language} MPI::MPI_${language})
endforeach()
END
expect 0 "Found MPI_Fortran: $PREFIX" cmake -B by-cmake -DMPI_HOME="$PREFIX"
expect 0 '' cmake --build by-cmake
run_all by-cmake

cat >meson.build <<'END'
project('version', 'c', 'cpp', 'fortran')
foreach file, language : {'C.c': 'c', 'CXX.cpp': 'cpp', 'Fortran.f90': 'fortran'}
  mpi = dependency('mpi', language: language, method: 'config-tool')
  executable(file.split('.')[0], file, dependencies: mpi)
endforeach
END
expect 0 '' env PATH="$PREFIX/bin:$PATH" meson setup by-meson
expect 0 '' meson compile -C by-meson
run_all by-meson

# shellcheck disable=SC2162 # pkg-config puts a backslash before a space
read -a flags < <(PKG_CONFIG_PATH=$PREFIX/lib/pkgconfig pkg-config --cflags --libs sluice-fortran)
gfortran Fortran.f90 "${flags[@]}" -o by-pkg-config
expect 0 Sluice ./by-pkg-config

expect 0 "^\"$PREFIX/include\"$" "$MPICC" --showme:incdirs
expect 0 "^\"$PREFIX/lib\"$" "$MPICC" --showme:libdirs
expect 0 '^mpifort mpi$' "$MPIFORT" --showme:libs
expect 0 '^other-fc .* -lmpifort -lmpi$' "$MPIFORT" -fc=other-fc -link-info
