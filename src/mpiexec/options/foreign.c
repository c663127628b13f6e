/* From Hydra 4.0 to 4.3, and Open MPI 4.1 and 5.0. docs/porting.md shows this table to users. */
#include "mpiexec/options/foreign.h"

#include <string.h>

#include "util/basics.h"

/* clang-format off */
static const foreign_option table[] = {
    /* Other words for what we have. */
    {"bind-to-core", .means = "-bind-to core"},
    {"bind-to-socket", .means = "-bind-to package"},
    {"bycore", .means = "-map-by core"},
    {"byslot", .means = "-map-by slot"},
    {"bysocket", .means = "-map-by package"},
    {"bynode", .means = "-map-by node"},
    {"pernode", .means = "-ppn 1"},
    {"display-map display-devel-map display-diffable-map", .means = "--report-bindings"},
    {"do-not-launch", .means = "--dry-run"},
    {"info", .means = "--version"},
    {"binding", ONE_VALUE, .means = "-bind-to %"},
    {"ppr", ONE_VALUE, .means = "-map-by ppr:%"},
    {"machine machines machinelist hostlist", ONE_VALUE, .means = "-hosts %"},
    {"bootstrap", ONE_VALUE, .means = "--launcher %"},
    {"bootstrap-exec", ONE_VALUE, .means = "--launcher-exec %"},
    {"set-env", ONE_VALUE, .means = "-x %"},

    /* More or less chatter. */
    {"q quiet v verbose d debug-devel debug-daemons debug-daemons-file leave-session-attached "
     "show-progress no-ready-msg output-proctable display-allocation display-devel-allocation "
     "display-topo display-comm display-comm-finalize print-all-exitcodes", .means = ""},

    /* What happens anyway, and settings of daemons and folders that we do not have. */
    {"get-stack-traces report-state-on-timeout enable-auto-cleanup disable-recovery disable-x "
     "enable-hostname-propagation disable-hostname-propagation noprefix no-app-prefix novm "
     "do-not-resolve use-regexp fwd-mpirun-port hetero-nodes set-sid enable-instant-on-support",
     .means = ""},
    {"prefix pmix-prefix app-pmix-prefix tmpdir demux topolib personality", ONE_VALUE, .means = ""},
    {"memory-alloc-kinds mpi-memory-alloc-kinds", ONE_VALUE, .means = ""},

    /* Refused. */
    {"nolocal skip-launch-node", .advice = "leave this node out of -hosts"},
    {"default-hostfile add-hostfile", .advice = "use -f"},
    {"add-host order-nodes max-vm-size", .advice = "list the nodes in their order with -hosts"},
    {"rankmap cf cartofile", .advice = "use --rankfile"},
    {"membind", .advice = "use --block with memory:SIZE, or start the program with numactl"},
    {"gpu-subdevs-per-proc gpu-support", .advice = "use --gpus-per-proc"},
    {"pset", .advice = "use --block, whose ranks are a process set"},
    {"unset-env", .advice = "start the program with env -u NAME"},
    {"prepend-env append-env", .advice = "give the whole value with -x"},
    {"am tune", .advice = "set SLUICE_ variables with -x; sluice-info lists them"},
    {"s preload-binary preload-files hybrid-hosts",
     .advice = "put the files at the same paths on every node"},
    {"set-cwd-to-session-dir", .advice = "use -wdir"},
    {"index-argv-by-rank", .advice = "a rank finds its number in PMI_RANK"},
    {"xml xml-file", .advice = "use --tag-output"},
    {"output-from", .advice = "use -outfile-pattern"},
    {"stream stream-buffering", .advice = "start the program with stdbuf"},
    {"xterm enable-x", .advice = "start the program with xterm -e, and pass on DISPLAY with -x"},
    {"debug debugger tv stop-on-exec stop-in-init stop-in-app",
     .advice = "start the program with gdb, or use --keep-deadlock"},
    {"disable-auto-cleanup enable-recovery continuous max-restarts with-ft",
     .advice = "a rank that fails ends the job, which can be started again"},
    {"report-child-jobs-separately", .advice = "the status is that of the first rank that fails"},
    {"runtime-options rtos spawn-timeout", .advice = "use --timeout or --dry-run"},
    {"forward-signals", .advice = "mpiexec(1) lists the signals that are passed on"},
    {"report-pid", .advice = "the shell has it in $!"},
    {"nameserver ompi-server", .advice = "pass the name of a port in a file"},
    {"pmi-port", .advice = "ranks reach mpiexec through PMI_FD"},
    {"dvm hnp terminate system-server keepalive singleton launch-agent report-uri report-events",
     .advice = "mpiexec has no daemons; --launcher-arg passes a word to prterun"},
};
/* clang-format on */

static bool has_name(const char *names, const char *name)
{
    for (size_t length; *names; names += length + (names[length] == ' ')) {
        length = strcspn(names, " ");
        if (length == strlen(name) && strncmp(names, name, length) == 0)
            return true;
    }
    return false;
}

const foreign_option *foreign_find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(table); i++)
        if (has_name(table[i].names, name))
            return &table[i];
    return NULL;
}
