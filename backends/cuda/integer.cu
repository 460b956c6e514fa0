/* Running totals and sorting, by CUB. */
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "runtime.cuh"

namespace {

/* Without work, these two only say how many bytes of it they need. */
size_t run_scan(lr_device *device, int64_t *counts, int64_t length, void *work, size_t bytes) {
    CurrentGpu gpu(device);
    gpu->check(cub::DeviceScan::ExclusiveSum(work, bytes, counts, counts, length + 1, gpu->stream));
    return bytes;
}

size_t run_sort(lr_device *device, const lr_sorting *sorting, void *work, size_t bytes) {
    CurrentGpu gpu(device);
    int bits = 1;
    while (int64_t{1} << bits < sorting->range)
        bits++;
    gpu->check(cub::DeviceRadixSort::SortPairs(
        work, bytes, reinterpret_cast<const uint32_t *>(sorting->keys),
        reinterpret_cast<uint32_t *>(sorting->sorted_keys), sorting->items, sorting->sorted_items,
        sorting->count, 0, bits, gpu->stream));
    return bytes;
}

int64_t scan_bytes(lr_device *device, int64_t length) {
    return lr_max(1, static_cast<int64_t>(run_scan(device, nullptr, length, nullptr, 0)));
}

void scan(lr_device *device, int64_t *counts, int64_t length, void *work) {
    run_scan(device, counts, length, work, scan_bytes(device, length));
}

int64_t sort_bytes(lr_device *device, const lr_sorting *sorting) {
    return lr_max(1, static_cast<int64_t>(run_sort(device, sorting, nullptr, 0)));
}

void sort(lr_device *device, const lr_sorting *sorting, void *work) {
    run_sort(device, sorting, work, sort_bytes(device, sorting));
}

const lr_integer_kernels KERNELS = {scan_bytes,           scan,         sort_bytes, sort,
                                    multiplication_bytes, count_product};

} // namespace

void install_integer_kernels(lr_device *device) {
    device->integer = &KERNELS;
}
