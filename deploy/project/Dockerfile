# A project's own image: the engine's, with the configuration, the definitions and whatever they import.
FROM stepwell:0.1.0
COPY . /srv/project
