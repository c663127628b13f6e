/* A module that only holds a place in the loader's list of libraries: see detect.c. */
const char sluice_bookmark = 0;
