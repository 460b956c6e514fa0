# Runs the examples of docs/julia.md in order, in one module. An installed package lacks that page.

const MANUAL = joinpath(@__DIR__, "..", "..", "..", "docs", "julia.md")

if isfile(MANUAL)
    examples = collect(eachmatch(r"^```julia\n(.*?)^```"ms, read(MANUAL, String)))
    @test !isempty(examples)
    reader = Module()
    for example in examples
        @test_logs include_string(reader, example[1], "julia.md")
    end
end
