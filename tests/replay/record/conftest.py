from tests.support.recording_fixtures import gate, user_home, workspace

__all__ = ["gate", "user_home", "workspace"]
