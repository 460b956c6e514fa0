/* One block makes one tile of a front: it gathers the tile from the children, and subtracts the
 * products of the tiles to its left as they become ready. A level's fronts run side by side in one
 * launch, and look-ahead follows from the order of the tasks. */
#pragma once

#include "product.cuh"

template <class T>
struct Tile {
    const lr_factors &factors;
    lr_front front;
    lr_tile_task task;
    lr_span rows;
    lr_span columns;
    int half = 0;  // of the panels and updates, that the tile lies in
    int right = 0; // the half of the panels that holds its products' right operand

    __device__ Tile(const lr_factors &plan, const lr_front &whole, lr_tile_task own)
        : factors(plan), front(whole), task(own), rows(lr_tile_span(&front, TILE, own.row)),
          columns(lr_tile_span(&front, TILE, own.column)) {
    }

    __device__ bool is_diagonal() const {
        return task.row == task.column;
    }
    __device__ bool has_pivots() const {
        return columns.first < front.pivots;
    }
    __device__ bool holds(int row, int column) const {
        return row < rows.count && column < columns.count && (!is_diagonal() || column <= row);
    }
    __device__ int32_t *finished_tiles(int tile_row) const {
        return factors.counters + front.first_counter + tile_row;
    }
    __device__ T *in_panel(int row, int column) const {
        return in_half(half, row, column);
    }
    __device__ T *in_half(int which, int row, int column) const {
        return panel_entry<T>(factors, front, rows.panel_row + row, columns.first + column, which);
    }
    __device__ T *updates() const {
        return static_cast<T *>(factors.updates) + half * factors.update_entries;
    }
    /* A tile row of a panel, from the first column on. */
    __device__ Operand<T> operand(int which, lr_span span) const {
        return {panel_entry<T>(factors, front, span.panel_row, 0, which), front.stride, span.count};
    }
};

__device__ inline lr_tile_task tile_task(int row, int column) {
    return {0, static_cast<uint16_t>(row), static_cast<uint16_t>(column)};
}

/* The block's task: from the list, or in a band with columns from that band's rectangle of tiles,
 * column by column. Then it may lie above the diagonal. With two returns, the compiler would lose
 * sight of where `factors` lies, and load its fields through generic addresses. */
template <class T>
__device__ Tile<T> next_tile(const lr_factors &factors, const lr_band &band) {
    int ticket = take_ticket(factors, TILE_TICKET);
    lr_tile_task task;
    lr_front front;
    if (band.columns == 0) {
        task = factors.factor_tasks[ticket];
        front = factors.fronts[task.front];
    } else {
        int rows = lr_tile_rows(&band.trailing, TILE);
        task = tile_task(ticket % rows, ticket / rows);
        front = band.trailing;
    }
    return {factors, front, task};
}

/* The patch holds the tile's negative, so that products are added to it. */
template <class T>
__device__ void load_entries(const Tile<T> &tile, bool is_in_panel, Patch<T> &sum) {
    using P = Patch<T>;
#pragma unroll
    for (int j = 0; j < P::COLUMNS; j++) {
        const T *column = tile.in_panel(0, P::column(j));
#pragma unroll
        for (int i = 0; i < P::ROWS; i++) {
            bool is_stored = is_in_panel && tile.holds(P::row(i), P::column(j));
            sum.at[i][j] = is_stored ? -load_fresh(column + P::row(i)) : T();
        }
    }
}

template <class T>
__device__ void gather_child(const T *updates, Link row_link, Link column_link, Patch<T> &sum) {
    using P = Patch<T>;
    int rows[P::ROWS];
#pragma unroll
    for (int i = 0; i < P::ROWS; i++)
        rows[i] = row_link.child_row(P::row(i));
#pragma unroll
    for (int j = 0; j < P::COLUMNS; j++) {
        int column = column_link.child_row(P::column(j));
        const T *terms =
            updates + row_link.update + lr_update_column(row_link.updates, TILE, max(column, 0));
#pragma unroll
        for (int i = 0; i < P::ROWS; i++)
            sum.at[i][j] = sum.at[i][j] - (column >= 0 && rows[i] >= column ? terms[rows[i]] : T());
    }
}

/* A warp asks 32 children at a time whether they reach its patch, and takes those in order. */
template <class T>
__device__ void gather_children(const Tile<T> &tile, Patch<T> &sum) {
    using P = Patch<T>;
    const Link *row_links = links_of(tile.factors, tile.front, tile.task.row);
    const Link *column_links = links_of(tile.factors, tile.front, tile.task.column);
    for (int first = 0; first < tile.front.child_count; first += WARP) {
        int slot = first + threadIdx.x % WARP;
        bool reaches = false;
        if (slot < tile.front.child_count)
            reaches = (static_cast<uint32_t>(row_links[slot].rows >> P::warp_row()) != 0) &
                      (static_cast<uint32_t>(column_links[slot].rows >> P::warp_column()) != 0);
        for (unsigned left = __ballot_sync(ALL_LANES, reaches); left; left &= left - 1) {
            int child = first + __ffs(static_cast<int>(left)) - 1;
            gather_child(tile.updates(), row_links[child], column_links[child], sum);
        }
    }
}

/* How many tiles are finished in both of the operands' rows, once that is at least `count`. */
template <class T>
__device__ int await_operands(const Tile<T> &tile, int count) {
    __shared__ int finished[2];
    int warp = threadIdx.x / WARP;
    if (threadIdx.x % WARP == 0 && warp < 2)
        finished[warp] =
            await_count(tile.finished_tiles(warp ? tile.task.column : tile.task.row), count);
    __syncthreads();
    return min(finished[0], finished[1]);
}

template <class T>
__device__ void add_left_tiles(const Tile<T> &tile, bool wanted, Pipeline<T> &pipeline,
                               Patch<T> &sum) {
    Operand<T> a = tile.operand(tile.half, tile.rows);
    Operand<T> b = tile.operand(tile.right, tile.columns);
    int depth = min(tile.columns.first, tile.front.pivots);
    for (int done = 0; done < depth;) {
        int ready = min(depth, TILE * await_operands(tile, done / TILE + 1));
        add_product(sum, wanted, pipeline, a, b, done, ready);
        done = ready;
    }
}

template <class T>
__device__ void form_tile(const Tile<T> &tile, Pipeline<T> &pipeline, Patch<T> &sum) {
    bool wanted = tile.holds(Patch<T>::warp_row(), Patch<T>::warp_column());
    load_entries(tile, tile.has_pivots(), sum);
    if (wanted)
        gather_children(tile, sum);
    add_left_tiles(tile, wanted, pipeline, sum);
}

template <class T>
__device__ void await_diagonal(const Tile<T> &tile) {
    await_with_block(tile.finished_tiles(tile.task.column), tile.task.column + 1);
}

template <class T, class Store>
__device__ void store_patch(const Tile<T> &tile, const Patch<T> &sum, Store store) {
    using P = Patch<T>;
#pragma unroll
    for (int j = 0; j < P::COLUMNS; j++)
#pragma unroll
        for (int i = 0; i < P::ROWS; i++)
            if (tile.holds(P::row(i), P::column(j)))
                store(P::row(i), P::column(j), -sum.at[i][j]);
}

template <class T>
__device__ void store_update(const Tile<T> &tile, const Patch<T> &sum) {
    const lr_front &front = tile.front;
    int first_column = tile.columns.first - front.pivots;
    int stride = front.updates - first_column;
    T *corner = tile.updates() + front.update +
                lr_update_column(front.updates, TILE, first_column) +
                (tile.rows.first - front.pivots);
    store_patch(tile, sum,
                [=](int row, int column, T value) { corner[column * stride + row] = value; });
}

/* For a pass over a tile: two threads share each row, and take alternate columns. */
__device__ inline int own_row() {
    return threadIdx.x % TILE;
}

__device__ inline int own_half() {
    return threadIdx.x / TILE;
}
