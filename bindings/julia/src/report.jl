"The latest run of one stage of a [`Report`](@ref)."
struct Stage
    name::String
    device::String
    start_seconds::Float64
    seconds::Float64
    flops::Float64
    bytes_to_device::Int64
    bytes_to_host::Int64
end

"""
What a run did and what it cost. `result` is a named tuple of the job's figures, such as
`backward_error` or `iterations`. Each is a property too, and is `nothing` if it was not measured.
"""
struct Report
    status::Symbol
    message::String
    warnings::Vector{String}
    device::String
    device_reason::String
    precision::String
    stages::Vector{Stage}
    figures::Vector{Pair{Symbol,Any}}
    peak_host_bytes::Int64
    peak_device_bytes::Int64
end

copy_text(text::Ptr{UInt8}) = text == C_NULL ? "" : unsafe_string(text)

status_name(status::Int32) =
    Symbol(copy_text(@ccall library.linrail_status_name(status::Cint)::Ptr{UInt8}))

copy_warnings(raw::CReport) =
    String[copy_text(unsafe_load(raw.warnings, place)) for place in 1:raw.warning_count]

function Stage(address::Ptr{CStage})
    raw = unsafe_load(address)
    return Stage(copy_text(raw.name), copy_text(raw.device), raw.start_seconds, raw.seconds,
                 raw.flops, raw.bytes_to_device, raw.bytes_to_host)
end

function copy_figures(list::Ptr{Ptr{CFigure}}, count::Int32)
    figures = Pair{Symbol,Any}[]
    for place in 1:count
        raw = unsafe_load(unsafe_load(list, place))
        push!(figures, Pair{Symbol,Any}(Symbol(copy_text(raw.name)), figure_value(raw)))
    end
    return figures
end

const TEXT_FIGURE, INTEGER_FIGURE, REAL_FIGURE, GROUP_FIGURE = 1, 2, 3, 4

function figure_value(raw::CFigure)
    raw.kind == TEXT_FIGURE && return copy_text(raw.text)
    raw.kind == INTEGER_FIGURE && return raw.integer
    raw.kind == REAL_FIGURE && return raw.real
    raw.kind == GROUP_FIGURE || return nothing
    return NamedTuple(copy_figures(raw.members, raw.member_count))
end

function Report(raw::CReport)
    stages = Stage[Stage(unsafe_load(raw.stages, place)) for place in 1:raw.stage_count]
    return Report(status_name(raw.status), copy_text(raw.message), copy_warnings(raw),
                  copy_text(raw.device), copy_text(raw.device_reason), copy_text(raw.precision),
                  stages, copy_figures(raw.figures, raw.figure_count), raw.peak_host_bytes,
                  raw.peak_device_bytes)
end

function Base.getproperty(report::Report, name::Symbol)
    hasfield(Report, name) && return getfield(report, name)
    return name === :result ? NamedTuple(getfield(report, :figures)) : figure(report, name)
end

function figure(report::Report, name::Symbol)
    for (key, value) in getfield(report, :figures)
        key === name && return value
    end
    throw(ArgumentError("this report has no figure `$name`"))
end

Base.propertynames(report::Report) =
    (replace(fieldnames(Report), :figures => :result)..., first.(report.figures)...)

Base.show(io::IO, report::Report) =
    print(io, "Linrail.Report(", report.status, " on ", repr(report.device), ")")

function Base.show(io::IO, ::MIME"text/plain", report::Report)
    line(label, value) = print(io, "\n  ", rpad(string(label), 22), " ", value)
    print(io, "Linrail report: ", report.status)
    isempty(report.message) || line("message", report.message)
    isempty(report.device) || line("device", "$(report.device) ($(report.device_reason))")
    for (name, value) in report.figures
        value === nothing || line(name, value)
    end
    for stage in report.stages
        line("stage $(stage.name)", "$(round(1e3 * stage.seconds; sigdigits = 3)) ms")
    end
    line("peak_host_bytes", report.peak_host_bytes)
    line("peak_device_bytes", report.peak_device_bytes)
    foreach(warning -> line("warning", warning), report.warnings)
end
