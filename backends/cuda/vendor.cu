#include "vendor.cuh"

#include <dlfcn.h>
#include <new>

#include "captures.cuh"

namespace {

/* The libraries stay loaded, since other contexts may be using them. */
class Loader {
  public:
    Loader(const char *stem, int version, char (&why_not)[LR_DEVICE_TEXT_CAPACITY])
        : why_not(why_not) {
        char name[64];
        snprintf(name, sizeof name, "lib%s.so.%d", stem, version);
        library = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
        if (!library && !why_not[0])
            snprintf(why_not, sizeof why_not,
                     "%s; add the CUDA toolkit's libraries to "
                     "LD_LIBRARY_PATH",
                     dlerror());
    }
    template <class Function, class... Parts>
    void find(Function *&function, const char *pattern, Parts... parts) {
        char name[64];
        snprintf(name, sizeof name, pattern, parts...);
        function = library ? reinterpret_cast<Function *>(dlsym(library, name)) : nullptr;
        if (!function && !why_not[0])
            snprintf(why_not, sizeof why_not, "the CUDA libraries lack %s", name);
    }

  private:
    void *library;
    char (&why_not)[LR_DEVICE_TEXT_CAPACITY];
};

void find_routines(Loader &blas, Loader &solver, int scalar, TypedRoutines &routines) {
    char type = "DSZC"[scalar];
    const char *kind = scalar >= LINRAIL_COMPLEX128 ? "un" : "or";
    blas.find(routines.gemm, "cublas%cgemm_v2", type);
    blas.find(routines.trsm, "cublas%ctrsm_v2", type);
    solver.find(routines.geqrf_size, "cusolverDn%cgeqrf_bufferSize", type);
    solver.find(routines.geqrf, "cusolverDn%cgeqrf", type);
    solver.find(routines.ungqr_size, "cusolverDn%c%sgqr_bufferSize", type, kind);
    solver.find(routines.ungqr, "cusolverDn%c%sgqr", type, kind);
    solver.find(routines.potrf_size, "cusolverDn%cpotrf_bufferSize", type);
    solver.find(routines.potrf, "cusolverDn%cpotrf", type);
}

/* The default math mode keeps each type's own precision, and atomics stay off. */
bool create_handles(Loader &blas, Loader &solver, const CurrentGpu &gpu, Vendor &vendor) {
    decltype(&cublasCreate) create_blas = nullptr;
    decltype(&cublasSetStream) set_blas_stream = nullptr;
    decltype(&cublasSetMathMode) set_math_mode = nullptr;
    decltype(&cusolverDnCreate) create_solver = nullptr;
    decltype(&cusolverDnSetStream) set_solver_stream = nullptr;
    blas.find(create_blas, "%s", "cublasCreate_v2");
    blas.find(vendor.destroy_blas, "%s", "cublasDestroy_v2");
    blas.find(set_blas_stream, "%s", "cublasSetStream_v2");
    blas.find(set_math_mode, "%s", "cublasSetMathMode");
    solver.find(create_solver, "%s", "cusolverDnCreate");
    solver.find(vendor.destroy_solver, "%s", "cusolverDnDestroy");
    solver.find(set_solver_stream, "%s", "cusolverDnSetStream");
    return !gpu->why_no_vendor[0] && !create_blas(&vendor.blas) &&
           !set_blas_stream(vendor.blas, gpu->stream) &&
           !set_math_mode(vendor.blas, CUBLAS_DEFAULT_MATH) && !create_solver(&vendor.solver) &&
           !set_solver_stream(vendor.solver, gpu->stream);
}

} // namespace

const char *load_vendor(lr_device *device) {
    CurrentGpu gpu(device);
    if (gpu->vendor)
        return nullptr;
    gpu->vendor = new (std::nothrow) Vendor();
    if (!gpu->vendor)
        return "host memory ran out";
    gpu->why_no_vendor[0] = '\0';
    Loader blas("cublas", CUBLAS_VER_MAJOR, gpu->why_no_vendor);
    Loader solver("cusolver", CUSOLVER_VER_MAJOR, gpu->why_no_vendor);
    for (int scalar = 0; scalar < LR_SCALAR_TYPES; scalar++)
        find_routines(blas, solver, scalar, gpu->vendor->routines[scalar]);
    if (create_handles(blas, solver, gpu, *gpu->vendor))
        return nullptr;
    release_vendor(device);
    return gpu->why_no_vendor[0] ? gpu->why_no_vendor
                                 : "cuBLAS or cuSOLVER did not start; is the GPU's memory full?";
}

/* cublasDestroy waits for the whole GPU. */
void release_vendor(lr_device *device) {
    CurrentGpu gpu(device);
    Vendor *vendor = gpu->vendor;
    if (!vendor)
        return;
    std::lock_guard<std::shared_mutex> without_captures(capture_lock);
    if (vendor->solver)
        vendor->destroy_solver(vendor->solver);
    if (vendor->blas)
        vendor->destroy_blas(vendor->blas);
    delete vendor;
    gpu->vendor = nullptr;
}
