"""CuPy and PyTorch behind one interface, for the tests of both."""

import numpy as np
import pytest
import scipy.sparse as sp

# About 0.2 s on a GPU, which is far longer than a small solve.
_CYCLES = 400_000_000
_SPIN = """
extern "C" __global__ void spin(long long cycles) {
    long long start = clock64();
    while (clock64() - start < cycles) {}
}
"""


class Cupy:
    is_on_gpu = True

    def __init__(self):
        self.module = pytest.importorskip("cupy")
        self.sparse_module = pytest.importorskip("cupyx.scipy.sparse")
        self.spin = self.module.RawKernel(_SPIN, "spin")

    def dense(self, array):
        return self.module.asarray(array)

    def sparse(self, matrix, format="csr"):
        return getattr(self.sparse_module, f"{format}_matrix")(matrix.asformat(format))

    def host(self, array):
        """Also checks that the array is of this library."""
        if self.sparse_module.issparse(array):
            return array.get().toarray()
        assert isinstance(array, self.module.ndarray)
        return array.get()

    def new_stream(self):
        return self.module.cuda.Stream(non_blocking=True)

    def default_stream(self):
        return self.module.cuda.Stream.null

    def use(self, stream):
        return stream

    def delay(self):
        self.spin((1,), (1,), (np.int64(_CYCLES),))

    def synchronize(self):
        self.module.cuda.Device().synchronize()


class Torch:
    def __init__(self, device):
        self.module = pytest.importorskip("torch")
        self.device = device
        self.is_on_gpu = device == "cuda"

    def dense(self, array):
        return self.module.tensor(array, device=self.device)

    def sparse(self, matrix, format="csr"):
        if format == "coo":
            coo = sp.coo_matrix(matrix)
            places = self.dense(np.array([coo.row, coo.col], np.int64))
            return self.module.sparse_coo_tensor(places, self.dense(coo.data), coo.shape)
        matrix = matrix.asformat(format)
        parts = map(self.dense, (matrix.indptr, matrix.indices, matrix.data))
        return getattr(self.module, f"sparse_{format}_tensor")(*parts, matrix.shape)

    def host(self, array):
        assert isinstance(array, self.module.Tensor)
        assert array.device.type == self.device
        return array.cpu().to_dense().numpy()

    def new_stream(self):
        return self.module.cuda.Stream()

    def default_stream(self):
        return self.module.cuda.default_stream()

    def use(self, stream):
        return self.module.cuda.stream(stream)

    def delay(self):
        self.module.cuda._sleep(_CYCLES)

    def synchronize(self):
        self.module.cuda.synchronize()


def library_for(request):
    if request.param == "torch-cpu":
        return Torch("cpu")
    request.getfixturevalue("gpu")
    return Cupy() if request.param == "cupy" else Torch("cuda")
