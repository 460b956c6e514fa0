"""
    Failure{status} <: Exception

A call that the library could not complete, with its `msg` and its `report`. Each status has an
alias, such as `SingularError`. Invalid input is an `ArgumentError` instead.
"""
struct Failure{status} <: Exception
    msg::String
    report::Report
end

const SingularError = Failure{:singular}
const NotPositiveDefiniteError = Failure{:not_positive_definite}
const InaccurateError = Failure{:inaccurate}
const NotConvergedError = Failure{:not_converged}
const BreakdownError = Failure{:breakdown}
const MemoryLimitError = Failure{:out_of_memory}
const DeviceUnavailableError = Failure{:device_unavailable}
const DeviceError = Failure{:device_error}

"What `check = false` lets pass: the matrix's fault, and not the caller's or the machine's."
const NumericalFailure =
    Union{SingularError,NotPositiveDefiniteError,InaccurateError,NotConvergedError,BreakdownError}

Base.showerror(io::IO, failure::Failure{status}) where {status} =
    print(io, "Linrail.Failure{:", status, "}: ", failure.msg)

function exception_for(status::Symbol, message::String, report::Report)
    status === :invalid_input && return ArgumentError(message)
    return Failure{status}(message, report)
end

"Runs `work`, and says whether it succeeded. Without `check`, a numerical failure is not thrown."
function attempt(work::F, check::Bool) where {F}
    try
        work()
        return true
    catch failure
        (check || !(failure isa NumericalFailure)) && rethrow()
        return false
    end
end

@noinline wrong_size(name::String, actual::Dims, wanted::Dims) =
    throw(DimensionMismatch("$name is $(join(actual, " x ")), and must be $(join(wanted, " x "))"))

"A vector counts as one column."
function check_size(name::String, A::AbstractVecOrMat, rows::Int, columns::Int)
    actual = (size(A, 1), size(A, 2))
    actual == (rows, columns) || wrong_size(name, actual, (rows, columns))
    return
end
