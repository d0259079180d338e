from kb_sync.service import build
from semwire.serving.process import run
from semwire.serving.settings import Settings

if __name__ == "__main__":
    run(build, Settings)
