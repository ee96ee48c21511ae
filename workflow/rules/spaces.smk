for backend in BACKENDS:

    rule:
        """Build a language's space."""
        name:
            backend.name
        input:
            unpack(get_space_inputs),
            listed_words=get_input_table("listed_words/{language}"),
        output:
            directory=directory(f"{WORK}/{backend.name}/{{language}}/{{replicate}}"),
        log:
            f"{LOGS}/{backend.name}-{{language}}-{{replicate}}.log",
        benchmark:
            f"{BENCHMARKS}/{backend.name}-{{language}}-{{replicate}}.tsv"
        priority: 4
        threads: get_space_thread_count
        resources:
            **plan.get_resources(backend.name),
        params:
            **plan.get_parameters(backend.step_module, get_space_parameters),
        shell:
            STEP


for code, language in plan.config.languages.items():
    SPACES.append((code, get_backend(language).name, paths.get_space(code)))
    MODEL[f"languages/{code}/space"] = paths.get_space(code)
    MODEL[f"languages/{code}/vocabulary"] = paths.get_vocabulary(code)
