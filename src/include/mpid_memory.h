/* ---- Registered memory ---- */

enum { MPID_MEM_READ = 1, MPID_MEM_WRITE = 2 };
