- id: simstage-check
  name: simstage check
  description: Find faults in USD files. simstage must be on PATH.
  entry: simstage check
  language: system
  files: (?i)\.usd[acz]?$
  require_serial: true
