global:
  scrape_interval: 5s

scrape_configs:
  - job_name: sheaf
    authorization:
      credentials_file: /secrets/prometheus.key
    # Docker's DNS gives the address of every instance, however many there are.
    dns_sd_configs:
      - names: [instances]
        type: A
        port: 7070
        refresh_interval: 5s
