/* Lays arrays out in a kernel's work. Without work it only measures. */
#pragma once

#include "runtime.cuh"

#include "backend/dense_kernels.h"

struct Carver {
    void *work;
    int64_t bytes = 0;

    template <class T>
    T *take(int64_t count) {
        T *array = work ? reinterpret_cast<T *>(static_cast<char *>(work) + bytes) : nullptr;
        bytes += lr_round_up(count * static_cast<int64_t>(sizeof(T)), 256);
        return array;
    }
    template <class T>
    lr_dense take_block(int64_t rows, int64_t columns) {
        return {take<T>(rows * columns), rows, columns, rows, false};
    }
};
