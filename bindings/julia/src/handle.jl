# Ownership of the library's objects, and the one path by which they are called.

"What a context shares with its plans. Callbacks get its address."
mutable struct Shared
    const lock::ReentrantLock
    const progress::Any
    context::Ptr{Cvoid}
    thrown::Any # by a callback, until the library has returned
    is_reporting_progress::Bool
end

"""
Owns a context, a plan or pinned memory. It is destroyed once it is closed and has neither children
nor a running call, so finalizers may come in any order. The shared lock guards all of that.
"""
mutable struct Handle
    const shared::Shared
    const parent::Union{Handle,Nothing}
    const destroyer::Ptr{Cvoid} # NULL for pinned memory, which is freed through its context
    const reporter::Ptr{Cvoid}
    pointer::Ptr{Cvoid}
    children::Int
    is_closed::Bool
    is_busy::Bool
    warned::Vector{String}
    retained::Any # what the library holds pointers to
end

c_function(name::String) = Libdl.dlsym(Libdl.dlopen(library), name)

function Handle(shared::Shared, parent::Union{Handle,Nothing}, kind::String)
    destroyer = kind == "pinned" ? C_NULL : c_function("linrail_$(kind)_destroy")
    reporter = kind == "pinned" ? C_NULL : c_function("linrail_$(kind)_report")
    handle = Handle(shared, parent, destroyer, reporter, C_NULL, 0, false, false, String[], nothing)
    return finalizer(close_when_free, handle)
end

"Makes a child of `parent`, whose address `create(context, address)` writes."
function create_child(create::F, parent::Handle, kind::String) where {F}
    child = Handle(parent.shared, parent, kind)
    address = Ref(C_NULL)
    holding(parent) do _
        status = disable_sigint() do
            created = create(parent.shared.context, address)
            child.pointer = address[]
            parent.children += child.pointer != C_NULL
            created
        end
        status == 0 || throw_failure(context_of(parent), status)
    end
    return child
end

context_of(handle::Handle) = handle.parent === nothing ? handle : context_of(handle.parent)

function destroy_if_unused(handle::Handle)
    is_unused = handle.is_closed && !handle.is_busy && handle.children == 0
    (is_unused && handle.pointer != C_NULL) || return
    address, handle.pointer = handle.pointer, C_NULL
    if handle.destroyer == C_NULL
        context = handle.shared.context
        @ccall library.linrail_free_pinned(context::Ptr{Cvoid}, address::Ptr{Cvoid})::Cvoid
    else
        ccall(handle.destroyer, Cvoid, (Ptr{Cvoid},), address)
    end
    handle.retained = nothing
    parent = handle.parent
    parent === nothing && return
    parent.children -= 1
    return destroy_if_unused(parent)
end

function Base.close(handle::Handle)
    @lock handle.shared.lock begin
        check_not_in_progress(handle.shared)
        handle.is_closed = true
        destroy_if_unused(handle)
    end
    return
end

# A finalizer may not wait, so with the context in use it tries again at the next collection.
function close_when_free(handle::Handle)
    handle.pointer == C_NULL && return
    turn = handle.shared.lock
    if islocked(turn) || !trylock(turn)
        finalizer(close_when_free, handle)
        return
    end
    try
        close(handle)
    finally
        unlock(turn)
    end
end

# A deserialized handle has a null pointer, and so counts as closed.
Base.isopen(handle::Handle) = !handle.is_closed && handle.pointer != C_NULL

Base.deepcopy_internal(::Handle, ::IdDict) =
    throw(ArgumentError("Linrail's plans, contexts and pinned arrays cannot be deep-copied"))

function check_not_in_progress(shared::Shared)
    shared.is_reporting_progress &&
        throw(ArgumentError("a progress callback cannot use its own context or that one's plans"))
    return
end

"Waits for the context's turn, and runs `work(pointer)` with the handle kept from other use."
function holding(work::F, handle::Handle) where {F}
    @lock handle.shared.lock begin
        isopen(handle) || throw(ArgumentError("this plan or context is closed"))
        handle.is_busy && throw(ArgumentError("a callback cannot use the plan that called it"))
        check_not_in_progress(handle.shared)
        try
            handle.is_busy = true
            return work(handle.pointer)
        finally
            handle.is_busy = false
            destroy_if_unused(handle)
        end
    end
end

"Runs `work(pointer)`, which returns a status. Logs new warnings, and throws any failure."
function call(work::F, handle::Handle) where {F}
    holding(handle) do address
        disable_sigint() do
            status = work(address)::Cint
            (status == 0 && handle.shared.thrown === nothing) || throw_failure(handle, status)
        end
        log_new_warnings(handle)
        log_new_warnings(context_of(handle))
    end
    return
end

@noinline function throw_failure(handle::Handle, status::Cint)
    shared = handle.shared
    thrown, shared.thrown = shared.thrown, nothing
    thrown === nothing || throw(something(thrown))
    message = @ccall library.linrail_context_message(shared.context::Ptr{Cvoid})::Ptr{UInt8}
    throw(exception_for(status_name(status), copy_text(message), Report(raw_report(handle))))
end

function raw_report(handle::Handle)
    raw = Ref(CReport(sizeof(CReport), 0, 0, 0, 0, C_NULL, C_NULL, C_NULL, C_NULL, C_NULL, C_NULL,
                      C_NULL, 0, 0))
    ccall(handle.reporter, Cint, (Ptr{Cvoid}, Ref{CReport}), handle.pointer, raw)
    return raw[]
end

# A factorization's warnings stay in the report through its solves, and are logged only once.
function log_new_warnings(handle::Handle)
    raw = raw_report(handle)
    raw.warning_count == 0 && isempty(handle.warned) && return
    return log_new_warnings(handle, copy_warnings(raw))
end

@noinline function log_new_warnings(handle::Handle, warnings::Vector{String})
    earlier, handle.warned = handle.warned, warnings
    for warning in warnings
        warning in earlier || @warn warning
    end
end

"""
The body of every callback. Nothing may be thrown through C frames, so an exception is kept for
`call` and the library is told to stop. An interrupt that `call` has deferred arrives here.
"""
function catching(work::F, shared::Shared)::Cint where {F}
    shared.thrown === nothing || return 1
    task = current_task()
    was_sticky = task.sticky
    task.sticky = true # OpenMP and CUDA keep state by thread, and `work` may yield
    try
        reenable_sigint(work)
    catch thrown
        shared.thrown = Some(thrown)
    end
    task.sticky = was_sticky
    return shared.thrown !== nothing
end

"Anything with a `handle` that can be closed and reported on."
abstract type Resource end

"`work(plan)`, after which the plan is closed."
function closing(work::F, plan) where {F}
    try
        return work(plan)
    finally
        close(plan)
    end
end

"Runs `work()`, and closes the new plan if that fails, since nobody else will get it."
function preparing(work::F, plan) where {F}
    try
        work()
        return plan
    catch
        close(plan)
        rethrow()
    end
end
