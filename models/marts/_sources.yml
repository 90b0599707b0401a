models:
  - name: sources
    description: One row per file that landed or failed. A log that a restart overwrote has a row for each version.
    data_tests:
      - unique_key: {name: sources_key, arguments: {columns: [load_id]}}
    columns:
      - {name: path, description: Its absolute path or URL when it was read.}
      - {name: generation, description: How often a restart had overwritten it.}
      - {name: format, description: The reader that recognised it.}
      - {name: status, description: landed or failed.}
      - {name: hash, description: XXH3-128 of its bytes.}
      - {name: rows, description: "Points or tokens that landed; for a file with neither, its other rows."}
      - {name: size_bytes, description: Bytes read.}
      - {name: ingested_at, description: When it was read (UTC).}
      - {name: load_id, description: Its key in the lake.}

  - name: ingest_issues
    description: "One row per problem with a source, or doubt about what it means."
    data_tests:
      - unique_key: {name: ingest_issues_key, arguments: {columns: [file, line, cause, remedy, run_id], nullable: [file, line, remedy, run_id]}}
    columns:
      - {name: file, description: The source; NULL for a problem with the settings.}
      - {name: line, description: "The line, or the record in a binary format."}
      - name: severity
        description: >-
          error (nothing in the file could be read), warning, or skipped (the file is empty or no log).
      - {name: cause, description: What is wrong.}
      - {name: remedy, description: What to do about it.}
      - {name: run_id, description: "The run, for a problem that the build found."}
      - {name: found_by, description: ingest or build.}
