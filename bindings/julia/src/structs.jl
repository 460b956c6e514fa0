# The structs and enumerations of include/linrail, field for field. Zero means the default.

const Scalar = Union{Float64,Float32,ComplexF64,ComplexF32}

scalar_code(::Type{Float64}) = Int32(0)
scalar_code(::Type{Float32}) = Int32(1)
scalar_code(::Type{ComplexF64}) = Int32(2)
scalar_code(::Type{ComplexF32}) = Int32(3)

const HOST_MEMORY = Int32(0)
const CSR, CSC = Int32(0), Int32(1)
const COLUMN_MAJOR, ROW_MAJOR = Int32(0), Int32(1)
const GENERAL, SYMMETRIC, HERMITIAN = Int32(0), Int32(1), Int32(2)
const PLAIN, TRANSPOSE, CONJUGATE_TRANSPOSE = Int32(0), Int32(1), Int32(2)

"The C enumeration's value for `choice`, where `names` lists that enumeration in order."
function option_code(option::String, choice::Symbol, names::Vector{Symbol})
    position = findfirst(==(choice), names)
    position === nothing &&
        throw(ArgumentError("$option is :$choice; it must be one of :$(join(names, ", :"))"))
    return Int32(position - 1)
end

"A struct for the library to fill: zero but for its `struct_size`."
function blank(::Type{T}) where {T}
    result = Ref{T}()
    GC.@preserve result begin
        start = Base.unsafe_convert(Ptr{T}, result)
        @ccall memset(start::Ptr{Cvoid}, 0::Cint, sizeof(T)::Csize_t)::Ptr{Cvoid}
        unsafe_store!(Ptr{Csize_t}(start), sizeof(T))
    end
    return result
end

struct CContextOptions
    struct_size::Csize_t
    device::Int32
    device_index::Int32
    threads::Int64
    memory_limit::Int64
    device_memory_limit::Int64
    progress::Ptr{Cvoid}
    progress_data::Ptr{Cvoid}
    cuda_stream::Ptr{Cvoid}
end

struct CDeviceInfo
    struct_size::Csize_t
    name::Ptr{UInt8}
    description::Ptr{UInt8}
    libraries::Ptr{UInt8}
    units::Int64
    memory_bytes::Int64
    free_bytes::Int64
    double_flops::Float64
    single_flops::Float64
    bytes_per_second::Float64
end

struct CSparse
    struct_size::Csize_t
    rows::Int64
    columns::Int64
    offsets::Ptr{Cvoid}
    indices::Ptr{Cvoid}
    values::Ptr{Cvoid}
    scalar::Int32
    format::Int32
    symmetry::Int32
    index_base::Int32
    offset_type::Int32
    index_type::Int32
    index_memory::Int32
    value_memory::Int32
end

struct CDense
    struct_size::Csize_t
    rows::Int64
    columns::Int64
    values::Ptr{Cvoid}
    leading_dimension::Int64
    scalar::Int32
    layout::Int32
    memory::Int32
    reserved::Int32
end

struct CChunk
    struct_size::Csize_t
    dense::Ptr{CDense}
    sparse::Ptr{CSparse}
end

struct CSource
    struct_size::Csize_t
    read::Ptr{Cvoid}
    data::Ptr{Cvoid}
end

struct CRows
    struct_size::Csize_t
    sparse::Ptr{CSparse}
    dense::Ptr{CDense}
    source::Ptr{CSource}
    rows::Int64
    columns::Int64
end

struct CStage
    name::Ptr{UInt8}
    device::Ptr{UInt8}
    start_seconds::Float64
    seconds::Float64
    flops::Float64
    bytes_to_device::Int64
    bytes_to_host::Int64
end

struct CFigure
    name::Ptr{UInt8}
    kind::Int32
    member_count::Int32
    members::Ptr{Ptr{CFigure}}
    text::Ptr{UInt8}
    integer::Int64
    real::Float64
end

struct CReport
    struct_size::Csize_t
    status::Int32
    warning_count::Int32
    stage_count::Int32
    figure_count::Int32
    message::Ptr{UInt8}
    warnings::Ptr{Ptr{UInt8}}
    device::Ptr{UInt8}
    device_reason::Ptr{UInt8}
    precision::Ptr{UInt8}
    stages::Ptr{Ptr{CStage}}
    figures::Ptr{Ptr{CFigure}}
    peak_host_bytes::Int64
    peak_device_bytes::Int64
end

struct CDirectOptions
    struct_size::Csize_t
    method::Int32
    ordering::Int32
    permutation::Ptr{Cvoid}
    max_backward_error::Float64
    skip_refinement::Int32
    skip_check::Int32
    skip_condition::Int32
    want_inertia::Int32
    pivoting::Int32
    factor_precision::Int32
    expected_columns::Int64
end

struct CTriangularOptions
    struct_size::Csize_t
    triangle::Int32
    unit_diagonal::Int32
    asynchronous::Int32
    reserved::Int32
    expected_columns::Int64
end

struct CKrylovOptions
    struct_size::Csize_t
    method::Int32
    preconditioner::Int32
    relative_tolerance::Float64
    absolute_tolerance::Float64
    max_iterations::Int64
    restart::Int32
    use_initial_guess::Int32
    apply_preconditioner::Ptr{Cvoid}
    direct_preconditioner::Ptr{Cvoid}
    preconditioner_data::Ptr{Cvoid}
    callback_memory::Int32
    smoother::Int32
    smoother_degree::Int32
    block_size::Int32
    near_null_space::Ptr{CDense}
    expected_columns::Int64
end

struct CKrylovResult
    struct_size::Csize_t
    method::Int32
    preconditioner::Int32
    iterations::Int64
    trial_iterations::Int64
    relative_residual::Float64
    history::Ptr{Float64}
    history_length::Int64
    shift::Float64
    levels::Int64
end

struct CQrOptions
    struct_size::Csize_t
    method::Int32
    lq::Int32
    keep_q::Int32
    reserved::Int32
    expected_calls::Int64
end

struct CPcaOptions
    struct_size::Csize_t
    components::Int64
    scale::Int32
    method::Int32
    clip::Float64
    tolerance::Float64
end

struct CPcaResult
    struct_size::Csize_t
    rows::Int64
    columns::Int64
    components::Int64
    loadings::Ptr{Float64}
    variances::Ptr{Float64}
    ratios::Ptr{Float64}
    centers::Ptr{Float64}
    scales::Ptr{Float64}
    ceilings::Ptr{Float64}
    residual::Float64
    products::Int64
    constant_columns::Int64
    method::Int32
    reserved::Int32
end

struct CKnnOptions
    struct_size::Csize_t
    metric::Int32
    skip_screening::Int32
    expected_queries::Int64
end

struct CNeighbors
    struct_size::Csize_t
    rows::Int64
    k::Int64
    indices::Ptr{Int32}
    distances::Ptr{Float64}
    memory::Int32
    reserved::Int32
end
