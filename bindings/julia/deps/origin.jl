# Pkg.add copies only bindings/julia, so the core comes from the commit that it was copied from.

git(repository::String, arguments::Cmd) = `git --git-dir=$repository $arguments`

"What git prints, or \"\" if it fails."
ask_git(repository::String, arguments::Cmd) =
    String(readchomp(pipeline(ignorestatus(git(repository, arguments)); stderr = devnull)))

"The package's entry in the manifest that Pkg gives to a build."
function manifest_entry()
    path = joinpath(dirname(Base.active_project()), "Manifest.toml")
    packages = isfile(path) ? get(TOML.parsefile(path), "deps", Dict()) : Dict()
    for entry in get(packages, PROJECT["name"], [])
        haskey(entry, "repo-url") && return entry
    end
    error("this copy of the package has no core and names no repository; install it with " *
          "Pkg.add(url = ...), or set LINRAIL_LIBRARY to an installed liblinrail.so")
end

"Pkg's own clones of `url`."
function clones_of(url::String)
    clones = String[]
    for depot in DEPOT_PATH
        folder = joinpath(depot, "clones")
        for clone in (isdir(folder) ? readdir(folder; join = true) : String[])
            ask_git(clone, `config remote.origin.url`) == url && push!(clones, clone)
        end
    end
    return clones
end

"""
The manifest pins the package's own tree, but may name only a branch. This is the newest commit of
that revision which has the tree, or `nothing`. Pkg tries the same names in the same order.
"""
function find_commit(repository::String, entry::Dict)
    revision, folder = get(entry, "repo-rev", "HEAD"), get(entry, "repo-subdir", "")
    for name in ("remotes/cache/heads/$revision", "remotes/origin/$revision", revision)
        for commit in split(ask_git(repository, `rev-list --end-of-options $name --`))
            tree = ask_git(repository, `rev-parse $commit:$folder`)
            tree == entry["git-tree-sha1"] && return String(commit)
        end
    end
    return nothing
end

function export_commit(repository::String, entry::Dict, core::String)
    commit = find_commit(repository, entry)
    commit === nothing && return false
    println("Building Linrail's core from commit $commit of $(entry["repo-url"])")
    archive = "$core.tar"
    run(git(repository, `archive --output=$archive $commit`))
    run(`tar -xf $archive -C $core`)
    return true
end

"Writes the package's commit to a folder in `scratch`, and returns that."
function export_origin(scratch::String)
    Sys.which("git") === nothing &&
        error("git was not found; on Debian and Ubuntu: apt-get install git")
    entry = manifest_entry()
    url = entry["repo-url"]
    core = mkdir(joinpath(scratch, "linrail"))
    for clone in clones_of(url)
        export_commit(clone, entry, core) && return core
    end
    clone = joinpath(scratch, "clone.git") # Pkg.gc removes Pkg's own
    run(`git clone --quiet --bare -- $url $clone`)
    export_commit(clone, entry, core) && return core
    error("$url has no commit with this package's files; run Pkg.update(\"Linrail\")")
end
