/* All that Sluice uses of NVIDIA's driver, libcuda.so.1, so that building needs no CUDA toolkit.
 * The names and values are those of the driver's documented interface. */
#ifndef SLUICE_CUDA_DRIVER_H
#define SLUICE_CUDA_DRIVER_H

#include <stddef.h>

typedef int CUresult;
typedef int CUdevice;
typedef unsigned long long CUdeviceptr;
typedef struct CUctx_st *CUcontext;
typedef struct CUstream_st *CUstream;
typedef struct CUmod_st *CUmodule;
typedef struct CUfunc_st *CUfunction;

typedef struct CUipcMemHandle {
    char reserved[64];
} CUipcMemHandle;

enum { CUDA_SUCCESS = 0, CUDA_ERROR_OUT_OF_MEMORY = 2, CUDA_ERROR_NOT_READY = 600 };

enum { CU_MEMORYTYPE_HOST = 1, CU_MEMORYTYPE_DEVICE = 2, CU_MEMORYTYPE_UNIFIED = 4 };

/* For memory that it does not know, cuPointerGetAttributes succeeds, and the type is 0. */
typedef enum CUpointer_attribute {
    CU_POINTER_ATTRIBUTE_CONTEXT = 1,        /* CUcontext; NULL for pools and the VMM calls */
    CU_POINTER_ATTRIBUTE_MEMORY_TYPE = 2,    /* unsigned; DEVICE for managed memory too */
    CU_POINTER_ATTRIBUTE_BUFFER_ID = 7,      /* unsigned long long, which is never used again */
    CU_POINTER_ATTRIBUTE_IS_MANAGED = 8,     /* a boolean, in a zeroed unsigned */
    CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL = 9, /* int */
    CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE = 10, /* a boolean, in a zeroed unsigned */
    CU_POINTER_ATTRIBUTE_RANGE_START_ADDR = 11,           /* CUdeviceptr */
    CU_POINTER_ATTRIBUTE_RANGE_SIZE = 12                  /* size_t */
} CUpointer_attribute;

enum {
    CU_STREAM_DEFAULT = 0,
    CU_MEMHOSTALLOC_PORTABLE = 1,
    CU_MEMHOSTALLOC_DEVICEMAP = 2,
    CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS = 1
};

typedef enum CUstreamCaptureMode { CU_STREAM_CAPTURE_MODE_RELAXED = 2 } CUstreamCaptureMode;

typedef struct CUDA_MEMCPY2D {
    size_t srcXInBytes, srcY;
    int srcMemoryType;
    const void *srcHost;
    CUdeviceptr srcDevice;
    void *srcArray;
    size_t srcPitch;
    size_t dstXInBytes, dstY;
    int dstMemoryType;
    void *dstHost;
    CUdeviceptr dstDevice;
    void *dstArray;
    size_t dstPitch;
    size_t WidthInBytes, Height;
} CUDA_MEMCPY2D;

/* F(symbol, parameters...) for each function. All return a CUresult. */
#define CUDA_FUNCTIONS(F)                                                                      \
    F(cuInit, unsigned flags)                                                                  \
    F(cuDriverGetVersion, int *version)                                                        \
    F(cuGetErrorName, CUresult error, const char **name)                                       \
    F(cuGetErrorString, CUresult error, const char **text)                                     \
    F(cuDeviceGetCount, int *count)                                                            \
    F(cuDeviceGet, CUdevice *device, int ordinal)                                              \
    F(cuDeviceGetName, char *name, int size, CUdevice device)                                  \
    F(cuDeviceTotalMem_v2, size_t *bytes, CUdevice device)                                     \
    F(cuDevicePrimaryCtxRetain, CUcontext *context, CUdevice device)                           \
    F(cuCtxGetCurrent, CUcontext *context)                                                     \
    F(cuCtxPushCurrent_v2, CUcontext context)                                                  \
    F(cuCtxPopCurrent_v2, CUcontext *context)                                                  \
    F(cuPointerGetAttributes, unsigned count, CUpointer_attribute *attributes, void **answers, \
      CUdeviceptr pointer)                                                                     \
    F(cuMemAlloc_v2, CUdeviceptr *memory, size_t bytes)                                        \
    F(cuMemFree_v2, CUdeviceptr memory)                                                        \
    F(cuMemHostAlloc, void **memory, size_t bytes, unsigned flags)                             \
    F(cuThreadExchangeStreamCaptureMode, CUstreamCaptureMode *mode)                            \
    F(cuStreamCreate, CUstream *stream, unsigned flags)                                        \
    F(cuStreamQuery, CUstream stream)                                                          \
    F(cuStreamSynchronize, CUstream stream)                                                    \
    F(cuMemcpyAsync, CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream)          \
    F(cuMemcpy2DAsync_v2, const CUDA_MEMCPY2D *copy, CUstream stream)                          \
    F(cuIpcGetMemHandle, CUipcMemHandle *handle, CUdeviceptr memory)                           \
    F(cuIpcOpenMemHandle_v2, CUdeviceptr *memory, CUipcMemHandle handle, unsigned flags)       \
    F(cuIpcCloseMemHandle, CUdeviceptr memory)                                                 \
    F(cuModuleLoadData, CUmodule *module, const void *image)                                   \
    F(cuModuleGetFunction, CUfunction *function, CUmodule module, const char *name)            \
    F(cuLaunchKernel, CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,  \
      unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,             \
      CUstream stream, void **parameters, void **extra)

#endif
