ers-bridge verify drive.mcap drive.golden.jsonl --behaviour my_app:Warner --update   # once; commit it
ers-bridge verify drive.mcap drive.golden.jsonl --behaviour my_app:Warner            # in CI
