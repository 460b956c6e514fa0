const DEVICES = [:auto, :cpu, :cuda]

function on_progress(shared::Shared, stage::Ptr{UInt8}, fraction::Float64)::Cint
    return catching(shared) do
        GC.safepoint() # other threads' collections wait for this one
        shared.progress === nothing || report_progress(shared, copy_text(stage), fraction)
    end
end

# The library may report from inside an OpenMP region. Two tasks that yielded there would tangle
# their thread's regions, so an update is dropped while another one runs.
const PROGRESS_TURN = ReentrantLock()

function report_progress(shared::Shared, stage::String, fraction::Float64)
    trylock(PROGRESS_TURN) || return
    try
        shared.is_reporting_progress = true
        shared.progress(stage, fraction)
    finally
        shared.is_reporting_progress = false
        unlock(PROGRESS_TURN)
    end
    return
end

"""
    Context(; device = :auto, device_index = 0, threads = 0, memory_limit = 0,
            device_memory_limit = 0, progress = nothing)

A device, threads and memory limits in bytes, where 0 means all there is. Long work calls
`progress(stage, fraction)`, which can stop it by throwing. Every job takes these keywords, or a
`context` to share with other plans, which then take turns.
"""
struct Context <: Resource
    handle::Handle
end

function Context(; device::Symbol = :auto, device_index::Integer = 0, threads::Integer = 0,
                 memory_limit::Integer = 0, device_memory_limit::Integer = 0, progress = nothing)
    shared = Shared(ReentrantLock(), progress, C_NULL, nothing, false)
    callback = @cfunction(on_progress, Cint, (Ref{Shared}, Ptr{UInt8}, Float64))
    options = CContextOptions(sizeof(CContextOptions), option_code("device", device, DEVICES),
                              device_index, threads, memory_limit, device_memory_limit, callback,
                              pointer_from_objref(shared), C_NULL)
    return open_context(shared, options)
end

function open_context(shared::Shared, options::CContextOptions)
    handle = Handle(shared, nothing, "context")
    address = Ref(C_NULL)
    return preparing(Context(handle)) do
        disable_sigint() do
            status = @ccall library.linrail_context_create(options::Ref{CContextOptions},
                                                           address::Ref{Ptr{Cvoid}})::Cint
            address[] == C_NULL && throw(OutOfMemoryError())
            handle.pointer = shared.context = address[]
            status == 0 || throw_failure(handle, status)
        end
    end
end

"`work(handle)` for the caller's context, or for a new one that lasts as long as its children."
function in_context(work::F; context::Union{Context,Nothing} = nothing, settings...) where {F}
    context === nothing && return closing(own -> work(own.handle), Context(; settings...))
    isempty(settings) ||
        throw(ArgumentError("give `context` or `$(first(keys(settings)))`, but not both"))
    return work(context.handle)
end

"A plan from `linrail_KIND_create(context, options, plan)`."
function create_plan(parent::Handle, kind::String, options::O) where {O}
    create = c_function("linrail_$(kind)_create")
    return create_child(parent, kind) do context, address
        ccall(create, Cint, (Ptr{Cvoid}, Ref{O}, Ref{Ptr{Cvoid}}), context, options, address)
    end
end

"The library's version."
version() = VersionNumber(copy_text(@ccall library.linrail_version()::Ptr{UInt8}))

"""
    device_info(device = :cpu; settings...)

The name, libraries, memory and peak rates of `:cpu` or `:cuda`.
"""
function device_info(device::Symbol = :cpu; settings...)
    kind = option_code("device", device, DEVICES)
    filled = blank(CDeviceInfo)
    return in_context(; settings...) do handle
        @lock handle.shared.lock begin
            call(handle) do context
                @ccall library.linrail_context_device_info(context::Ptr{Cvoid}, kind::Cint,
                                                           filled::Ref{CDeviceInfo})::Cint
            end
            describe_device(filled[])
        end
    end
end

describe_device(raw::CDeviceInfo) =
    (; name = copy_text(raw.name), description = copy_text(raw.description),
     libraries = copy_text(raw.libraries), raw.units, raw.memory_bytes, raw.free_bytes,
     raw.double_flops, raw.single_flops, raw.bytes_per_second)

"Whether a GPU can be used. This starts it."
function has_cuda()
    try
        close(Context(; device = :cuda))
        return true
    catch failure
        failure isa DeviceUnavailableError || rethrow()
        return false
    end
end

Base.show(io::IO, context::Context) = print(io, "Linrail.Context(", state_of(context), ")")
