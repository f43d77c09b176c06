# conftest.py
pytest_plugins = ["ers_bridge.testing"]

# test_drive.py; `pytest --update-golden` writes the file
def test_drive(verify_replay):
    verify_replay("drive.mcap", "drive.golden.jsonl", behaviours=["my_app:Warner"], duration=20)
