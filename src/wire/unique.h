/* Names that differ from job to job, even between machines and PID namespaces. */
#ifndef SLUICE_WIRE_UNIQUE_H
#define SLUICE_WIRE_UNIQUE_H

enum { UNIQUE_NAME_SIZE = 32 };

/* Writes a name for a job or a socket that no other has. */
void unique_name(char name[UNIQUE_NAME_SIZE]);

#endif
